"""Rows to predict or to test on, read as the training rows were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.datasets.table import ABSENT, Table
from transferlab.datasets.user_files.conversion import table_of
from transferlab.datasets.user_files.labels import Labels, read_classes, read_quantities
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.names import name_key, tidy
from transferlab.datasets.user_files.number_columns import PLAIN, other_unit
from transferlab.datasets.user_files.sheet import Given, Sheet, read_sheet, title_of


@dataclass(frozen=True)
class NewRows:
    table: Table
    """A row for each of the input's, from its first to its last."""
    blank: np.ndarray
    """The rows that hold no case: empty ones, repeated headers, totals and notes."""
    notices: list[str]
    kept: dict[str, list[str]]
    """The cells of the columns that were asked for, as written."""


def read_new_rows(
    given: Given, columns: Columns, encoding: str | None = None, keep: Sequence[str] = ()
) -> NewRows:
    sheet = _sheet(given, columns, encoding, keep)
    sheet.require(*keep)
    table, is_case = table_of([sheet], columns), sheet.is_case
    require_units(sheet, columns, columns.numbers)
    if not is_case.all():
        table = replace(
            table,
            texts=_spread(np.array(table.texts, object), is_case, "").tolist(),
            categories=_spread(table.categories, is_case, ABSENT),
            numbers=_spread(table.numbers, is_case, np.nan),
            vectors=np.empty((len(is_case), 0)),
        )
    kept = {
        name: [
            cell if isinstance(cell, str) else tidy(cell)
            for cell in sheet.every_row[name_key(name)].tolist()
        ]
        for name in keep
    }
    return NewRows(table, ~is_case, sheet.notices, kept)


def read_labels(
    given: Given, layout: Layout, class_names: Sequence[str], encoding: str | None = None
) -> Labels:
    """Row for row as `read_new_rows` gives them."""
    sheet, label = _sheet(given, layout.columns, encoding), layout.label
    if layout.task == "regression":
        found = read_quantities(sheet, label, layout.columns.notations.get(label, PLAIN))
        require_units(sheet, layout.columns, [label])
    else:
        found = read_classes(sheet, label, class_names, layout.classes)
    is_case = sheet.is_case
    return Labels(_spread(found.values, is_case, 0), _spread(found.has_label, is_case, False))


def _sheet(given: Given, columns: Columns, encoding: str | None, keep: Sequence[str] = ()) -> Sheet:
    return read_sheet(
        given,
        columns.used,
        title_of(given, "the input"),
        encoding=encoding,
        code_page=columns.code_page,
        are_known=True,
        vectors=columns.vectors,
        keep=keep,
    )


def require_units(sheet: Sheet, columns: Columns, names: Sequence[str]) -> None:
    for name, notation in columns.notations.items():
        if name in names and (row := other_unit(sheet, name, notation)) is not None:
            raise sheet.fault(
                row, name, f"is not in the unit of the training rows ({notation.unit})"
            )


def _spread(values: np.ndarray, is_case: np.ndarray, filler: object) -> np.ndarray:
    spread = np.full((len(is_case), *values.shape[1:]), filler, values.dtype)
    spread[is_case] = values
    return spread
