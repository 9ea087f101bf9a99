"""A user's target and source tables as one set of examples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples, check_examples, class_numbers
from transferlab.datasets.user_files.names import listed, name_key, tidy, usual_spellings
from transferlab.datasets.user_files.numbers import read_numbers
from transferlab.datasets.user_files.repeats import related_rows
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.errors import TransferlabError

EXCERPT = 160


def used_columns(columns: Mapping[str, Any]) -> list[str]:
    return [*columns["text"], *columns["categories"], *columns["numbers"]]


def table_of(sheets: Sequence[Sheet], columns: Mapping[str, Any]) -> Table:
    """The first sheet must have every column. In the others, an absent one is empty."""
    sheets[0].require(*used_columns(columns))
    texts, categories, numbers = [], [], []
    for sheet in sheets:
        rows = range(len(sheet.row_numbers))
        prose = [sheet[name] for name in columns["text"] if name in sheet]
        texts += [" ".join(tidy(cells[row]) for cells in prose).strip() for row in rows]
        levels = {name_key(name): sheet[name] for name in columns["categories"] if name in sheet}
        categories += [
            [f"{key}={name_key(cells[row])}" for key, cells in levels.items()] for row in rows
        ]
        block = np.full((len(rows), len(columns["numbers"])), np.nan)
        for index, name in enumerate(columns["numbers"]):
            if name in sheet:
                block[:, index] = read_numbers(sheet, name) + 0.0  # −0 is a repeat of 0
        numbers.append(block)
    return Table.of(len(texts), texts, categories, np.vstack(numbers))


def read_examples(
    target: Sheet, sources: Sequence[Sheet], layout: Mapping[str, Any]
) -> tuple[Table, Examples]:
    """`layout` has the study's `label`, `task`, `group` and `columns`."""
    sheets, names = [target, *sources], used_columns(layout["columns"])
    notices = [notice for sheet in sheets for notice in sheet.notices]
    for sheet in sources:
        if len(absent := [name for name in names if name not in sheet]) == len(names):
            raise TransferlabError(
                f"{sheet.title} has none of the columns {listed(names)}; "
                f"its columns are {listed(sheet.names.values())}"
            )
        if absent:
            notices.append(f"{sheet.title} lacks {listed(absent)}, which count as empty there.")
    table = table_of(sheets, layout["columns"])
    places = [f"{sheet.title}, row {number}" for sheet in sheets for number in sheet.row_numbers]
    is_target = np.arange(len(places)) < len(target.row_numbers)
    labels, has_label, class_names = _labels(sheets, layout, is_target, notices)
    if sources and not has_label[~is_target].any():
        raise TransferlabError(f"no source row has a usable label. {notices[-1]}")
    if unlabelled := int((is_target & ~has_label).sum()):
        notices.append(f"{unlabelled} target rows have no label, and serve as unlabelled data.")
    examples = Examples(
        labels,
        has_label,
        is_target,
        related_rows(table, sheets, layout),
        class_names,
        places,
        [_excerpt(table, row) for row in range(len(places))],
        notices,
    )
    check_examples(examples, f"column {layout['label']!r} of {target.title}", "rows")
    return table, examples


def _labels(
    sheets: Sequence[Sheet], layout: Mapping[str, Any], is_target: np.ndarray, notices: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    label, spellings = layout["label"], {}
    if layout["task"] == "regression":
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


def _excerpt(table: Table, row: int) -> str:
    numbers = [f"{number:g}" for number in table.numbers[row, :12]]
    text = " ".join(
        [table.texts[row][: EXCERPT + 1], *table.categories[row][:12], *numbers]
    ).strip()
    return text[:EXCERPT] + ("…" if len(text) > EXCERPT else "")
