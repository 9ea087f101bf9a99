"""A user's target and source tables as one set of examples."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from transferlab.datasets.table import ABSENT, Table, sorted_levels
from transferlab.datasets.user_files.columns import (
    LABEL_NAMES,
    describe_columns,
    find_label,
    find_task,
)
from transferlab.datasets.user_files.examples import Examples, check_examples, class_numbers
from transferlab.datasets.user_files.layout import Columns, Layout, Task
from transferlab.datasets.user_files.names import listed, name_key, tidy, usual_spellings
from transferlab.datasets.user_files.numbers import read_numbers
from transferlab.datasets.user_files.repeats import related_rows
from transferlab.datasets.user_files.sheet import Given, Sheet, given_sheet
from transferlab.datasets.user_files.totals import without_total_row
from transferlab.errors import TransferlabError


def read_tables(
    target: Given,
    sources: Sequence[Given] = (),
    *,
    label: str | None = None,
    task: Task | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> tuple[Layout, Table, Examples]:
    """Works out what is not given, and reads the tables by that layout."""
    # Not `y`: a Y for yes in the first row would pass for the header.
    expected = [label] if label else set(LABEL_NAMES) - {"y"}
    new = without_total_row(given_sheet(target, expected, "the target"))
    label = label or find_label(new)
    new.require(label, *ignore, *([group] if group else []))
    old = [without_total_row(given_sheet(given, list(new.names), "source")) for given in sources]
    task = task or find_task(new, label)
    reasons = {name_key(name): "named in --ignore" for name in ignore}
    reasons |= {name_key(group): "the group"} if group else {}
    columns = Columns.model_validate(describe_columns(new, old, label, task, reasons))
    label = new.names[name_key(label)]
    layout = Layout(label=label, task=task, group=group, encoding=encoding, columns=columns)
    return layout, *_read_sheets([new, *old], layout)


def read_with_layout(
    target: Given, sources: Sequence[Given], layout: Layout, titles: Sequence[str] | None = None
) -> tuple[Table, Examples]:
    """`titles` are what messages and reports call the target and each source."""
    expected = [layout.label, *layout.columns.used]
    sheets = [
        without_total_row(given_sheet(given, expected, "table", titles[index] if titles else None))
        for index, given in enumerate([target, *sources])
    ]
    return _read_sheets(sheets, layout)


def table_of(sheets: Sequence[Sheet], columns: Columns) -> Table:
    """The first sheet must have every column. In the others, an absent one is empty."""
    sheets[0].require(*columns.used)
    texts, levels, numbers, present = [], [], [], []
    for sheet in sheets:
        rows = range(len(sheet.row_numbers))
        prose = [sheet[name] for name in columns.text if name in sheet]
        texts += [" ".join(tidy(cells[row]) for cells in prose).strip() for row in rows]
        held = {name_key(name): sheet[name] for name in columns.categories if name in sheet}
        levels += [f"{key}={name_key(cells[row])}" for row in rows for key, cells in held.items()]
        present += [[name in sheet for name in columns.categories]] * len(rows)
        block = np.full((len(rows), len(columns.numbers)), np.nan)
        for index, name in enumerate(columns.numbers):
            if name in sheet:
                block[:, index] = read_numbers(sheet, name) + 0.0  # −0 is a repeat of 0
        numbers.append(block)
    categories = np.full((len(texts), len(columns.categories)), ABSENT, np.int32)
    level_names, categories[np.array(present, bool)] = sorted_levels(levels)
    return Table(
        texts,
        categories,
        columns.categories,
        level_names,
        np.vstack(numbers),
        columns.numbers,
        np.empty((len(texts), 0)),
    )


def _read_sheets(sheets: Sequence[Sheet], layout: Layout) -> tuple[Table, Examples]:
    (target, *sources), names = sheets, layout.columns.used
    notices = [notice for sheet in sheets for notice in sheet.notices]
    for sheet in sources:
        if len(absent := [name for name in names if name not in sheet]) == len(names):
            raise TransferlabError(
                f"{sheet.title} has none of the columns {listed(names)}; "
                f"its columns are {listed(sheet.names.values())}"
            )
        if absent:
            notices.append(f"{sheet.title} lacks {listed(absent)}, which count as empty there.")
    table = table_of(sheets, layout.columns)
    domains = np.repeat(np.arange(len(sheets)), [len(sheet.row_numbers) for sheet in sheets])
    is_target = domains == 0
    labels, has_label, class_names = _labels(sheets, layout, is_target, notices)
    if sources and not has_label[~is_target].any():
        raise TransferlabError(f"no source row has a usable label. {notices[-1]}")
    if unlabelled := int((is_target & ~has_label).sum()):
        notices.append(f"{unlabelled} target rows have no label, and serve as unlabelled data.")
    examples = Examples(
        labels,
        has_label,
        domains,
        related_rows(table, sheets, layout),
        class_names,
        [sheet.title for sheet in sheets],
        np.concatenate([sheet.row_numbers for sheet in sheets]),
        notices,
    )
    check_examples(examples, f"column {layout.label!r} of {target.title}", "rows")
    return table, examples


def _labels(
    sheets: Sequence[Sheet], layout: Layout, is_target: np.ndarray, notices: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    label, spellings = layout.label, {}
    if layout.task == "regression":
        labels = np.concatenate([read_numbers(sheet, label) for sheet in sheets])
        blank = np.isnan(labels)
        has_label, labels = ~blank, np.nan_to_num(labels)
    else:
        # Only an empty cell is no label: "NA" and "None" are classes like any other.
        keys = [name_key(cell) for sheet in sheets for cell in sheet[label]]
        spellings = usual_spellings(sheets[0][label])
        labels, blank = class_numbers(keys, list(spellings)), np.array([not key for key in keys])
        has_label = labels >= 0
    if not has_label[is_target].any():
        raise TransferlabError(f"column {label!r} of {sheets[0].title} is empty")
    if count := int((blank & ~is_target).sum()):
        notices.append(f"{count} source rows have no label, and are not used.")
    if strangers := Counter(keys[row] for row in np.flatnonzero(~has_label & ~blank)):
        notices.append(
            f"{strangers.total()} source rows are not used, since the target has no row of their "
            f"class: {listed(sorted(strangers))}. The target has {listed(spellings.values())}."
        )
    return labels, has_label, list(spellings.values())
