"""A user's target, source and unlabelled tables as one set of examples."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.columns import describe_columns
from transferlab.datasets.user_files.conversion import table_of
from transferlab.datasets.user_files.examples import Examples, check_examples
from transferlab.datasets.user_files.labels import (
    UNKNOWN_CLASS,
    class_key,
    class_names_of,
    find_label,
    find_task,
    read_classes,
    read_quantities,
)
from transferlab.datasets.user_files.layout import Layout, Task
from transferlab.datasets.user_files.names import listed, name_key
from transferlab.datasets.user_files.new_rows import require_units
from transferlab.datasets.user_files.number_columns import PLAIN, other_unit
from transferlab.datasets.user_files.repeats import related_rows
from transferlab.datasets.user_files.sheet import Given, Sheet, read_sheet, title_of
from transferlab.datasets.user_files.unlabelled import lacking_columns, without_label
from transferlab.errors import TransferlabError


def read_tables(
    target: Given | None,
    sources: Sequence[Given] = (),
    *,
    unlabelled: Given | None = None,
    label: str | None = None,
    task: Task | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> tuple[Layout, Table, Examples]:
    """Works out what is not given, and reads the tables by that layout.

    With no target, the first source takes its place in saying what the columns are.
    """
    (given, title), *others = _with_titles(target, sources, unlabelled)
    # Not `y`: a Y for yes in the first row would pass for the header.
    expected = [label] if label else sorted(set(words.LABELS) - {"y"})
    sheets = [first := read_sheet(given, expected, title, encoding=encoding)]
    label = label or find_label(first)
    first.require(label, *([group] if group else []))
    label = first.names[name_key(label)]
    for number, (given, title) in enumerate(others, 1):
        is_new = unlabelled is not None and number == len(others)
        expected = [name for name in first.names.values() if name != label or not is_new]
        sheets.append(read_sheet(given, expected, title, encoding=encoding))
    _require_rows(sheets)
    new = [] if unlabelled is None else [without_label(sheets.pop(), label)]
    first.require(*(name for name in ignore if not any(name in sheet for sheet in new)))
    for sheet in sheets:
        sheet.require(label)
    if target is not None and first[label].empty.all():
        raise TransferlabError(
            f"column {label!r} of {first.title} is empty. If none of the new data is labelled, "
            "give it as --unlabelled, with a --source."
        )
    task = task or find_task(first, label)
    reasons = lacking_columns(new[0], first, label) if target is None else {}
    reasons |= {name_key(name): "named in --ignore" for name in ignore}
    reasons |= {name_key(group): "the group"} if group else {}
    role = f"the {'first ' * (len(sources) > 1)}source" if target is None else "the target"
    columns = describe_columns([*sheets, *new], label, task, reasons, role)
    if target is None:  # rows to predict will come from where the unlabelled ones did
        columns = columns.model_copy(update={"code_page": new[0].code_page or first.code_page})
    layout = Layout(label=label, task=task, group=group, encoding=encoding, columns=columns)
    return layout, *_read_sheets(sheets, new, layout, target is not None)


def read_with_layout(
    target: Given | None,
    sources: Sequence[Given],
    layout: Layout,
    titles: Sequence[str] | None = None,
    unlabelled: Given | None = None,
) -> tuple[Table, Examples]:
    """`titles` are what messages and reports call each table that is given, in that order."""
    tables, usual = zip(*_with_titles(target, sources, unlabelled), strict=True)
    expected = [layout.label, *layout.columns.used]
    sheets = [
        read_sheet(given, expected, title, encoding=layout.encoding, are_known=True)
        for given, title in zip(tables, titles or usual, strict=True)
    ]
    _require_rows(sheets)
    new = [] if unlabelled is None else [without_label(sheets.pop(), layout.label)]
    return _read_sheets(sheets, new, layout, target is not None)


def _with_titles(
    target: Given | None, sources: Sequence[Given], unlabelled: Given | None
) -> list[tuple[Given, str]]:
    roles = {"the target": target}
    roles |= {f"source {number}": source for number, source in enumerate(sources, 1)}
    roles |= {"the unlabelled data": unlabelled}
    return [(given, title_of(given, role)) for role, given in roles.items() if given is not None]


def _require_rows(sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        if not len(sheet):
            raise TransferlabError(f"{sheet.title} has a header but no rows")


def _read_sheets(
    labelled: Sequence[Sheet], new: Sequence[Sheet], layout: Layout, has_target: bool
) -> tuple[Table, Examples]:
    """`new` holds the unlabelled table, if there is one. It is held to what `predict` asks."""
    sheets, columns = [*labelled, *new], layout.columns
    for sheet in new:
        sheet.require(*columns.used)
        require_units(sheet, columns, columns.numbers)
    table = table_of(sheets, columns)
    notices = [notice for sheet in labelled[1:] for notice in _differences(sheet, layout)]
    domains = np.repeat(np.arange(len(labelled)) + (not has_target), list(map(len, labelled)))
    labels, has_label, class_names = _labels(labelled, layout, domains == 0, notices)
    count = sum(map(len, new))
    examples = Examples(
        np.pad(labels, (0, count)),
        np.pad(has_label, (0, count)),
        np.pad(domains, (0, count)),
        related_rows(table, sheets, layout),
        class_names,
        [""] * (not has_target) + [sheet.title for sheet in sheets],
        np.concatenate([sheet.row_numbers for sheet in sheets]),
        [*dict.fromkeys(notice for sheet in sheets for notice in sheet.notices), *notices],
        count,
    )
    check_examples(examples, f"column {layout.label!r} of {sheets[0].title}")
    return table, examples


def _differences(source: Sheet, layout: Layout) -> list[str]:
    names = layout.columns.used
    if len(absent := [name for name in names if name not in source]) == len(names):
        raise TransferlabError(
            f"{source.title} has none of the columns {listed(names)}; "
            f"its columns are {listed(source.names.values())}"
        )
    notices = [f"{source.title} lacks {listed(absent)}, which count as empty there."] * bool(absent)
    return notices + [
        f"{source.title}: {name!r} is not in the target's unit ({notation.unit}), and is not "
        "converted."
        for name, notation in layout.columns.notations.items()
        if name in source and other_unit(source, name, notation) is not None
    ]


def _labels(
    sheets: Sequence[Sheet], layout: Layout, is_target: np.ndarray, notices: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    label, names = layout.label, list[str]()
    if layout.task == "regression":
        notation = layout.columns.notations.get(label, PLAIN)
        parts = [read_quantities(sheet, label, notation) for sheet in sheets]
    else:
        # The classes are the target's; or with no target, those of all the sources.
        for sheet in sheets[:1] if is_target.any() else sheets:
            known = set(map(class_key, names))
            names += [
                n for n in class_names_of(sheet, label, layout.classes) if class_key(n) not in known
            ]
        names.sort(key=class_key)
        parts = [read_classes(sheet, label, names, layout.classes) for sheet in sheets]
    values = np.concatenate([part.values for part in parts])
    is_filled = np.concatenate([part.has_label for part in parts])
    has_label = is_filled & (values != UNKNOWN_CLASS) if names else is_filled
    if not has_label[: len(sheets[0])].any():
        raise TransferlabError(f"column {label!r} of {sheets[0].title} is empty")
    if count := int((~is_filled & ~is_target).sum()):
        notices.append(f"{count} source rows have no label, and are not used.")
    if count := int((is_filled & ~has_label).sum()):
        known = set(map(class_key, names))
        others = (class_names_of(sheet, label, layout.classes) for sheet in sheets[1:])
        strangers = sorted({class_key(name) for found in others for name in found} - known)
        notices.append(
            f"{count} source rows are not used, since the target has no row of their class: "
            f"{listed(strangers)}. The target has {listed(names)}; `classes` in params.yaml maps "
            "one name to another."
        )
    if len(sheets) > 1 and not has_label[~is_target].any():
        raise TransferlabError(f"no source row has a usable label. {notices[-1]}")
    if count := int((is_target & ~has_label).sum()):
        notices.append(f"{count} target rows have no label, and serve as unlabelled data.")
    return values, has_label, names
