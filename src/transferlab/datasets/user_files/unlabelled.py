"""The table of new rows that is given as unlabelled. No label in it is ever read."""

from dataclasses import replace

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.names import listed, name_key
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.errors import TransferlabError


def without_label(sheet: Sheet, label: str) -> Sheet:
    if label not in sheet:
        return sheet
    keys, codes = sheet[label].keys
    count = int(sum((codes == n).sum() for n, key in enumerate(keys) if key not in words.MISSING))
    notices = [
        f"{sheet.title} has {count:,} labels in column {label!r}, which are not used. To learn "
        "from them and measure the model, give that table as --target, not as --unlabelled."
    ] * bool(count)
    kept = [key for key in sheet.names if key != name_key(label)]
    return replace(
        sheet,
        names={key: sheet.names[key] for key in kept},
        columns={key: sheet.columns[key] for key in kept},
        notices=[*sheet.notices, *notices],
    )


def lacking_columns(sheet: Sheet, source: Sheet, label: str) -> dict[str, str]:
    """For the key of each column of the source that the new rows cannot supply, the reason."""
    keys = [key for key in source.names if key != name_key(label)]
    if keys and not any(key in sheet for key in keys):
        raise TransferlabError(
            f"{sheet.title} has none of the columns {listed(source.names[key] for key in keys)}; "
            f"its columns are {listed(sheet.names.values())}"
        )
    # A word such as "none" in every row may be a level, so only cells with nothing in them count.
    return {
        key: "empty in the unlabelled data" if key in sheet else "not in the unlabelled data"
        for key in keys
        if key not in sheet or sheet[key].empty.all()
    }
