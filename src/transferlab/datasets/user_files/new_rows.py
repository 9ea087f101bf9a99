"""Rows to predict or to test on, read as the training rows were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.conversion import table_of
from transferlab.datasets.user_files.labels import Labels, read_classes, read_quantities
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.names import listed, name_key, tidy
from transferlab.datasets.user_files.sheet import Given, Sheet, read_sheet, title_of
from transferlab.datasets.user_files.values import PLAIN


@dataclass(frozen=True)
class RowsToPredict:
    table: Table
    """The cases."""
    blank: np.ndarray
    """For each row of the input, whether it is empty, a repeated header, a total or a note."""
    misread: np.ndarray
    """The cases with a cell that could not be read as the training rows were, and is missing."""
    notices: list[str]
    kept: dict[str, list[str]]
    """The cells of the columns that were asked for, as written."""


def read_new_rows(
    given: Given, columns: Columns, encoding: str | None = None, keep: Sequence[str] = ()
) -> RowsToPredict:
    sheet = _sheet(given, columns, encoding, keep=keep, to_predict=columns)
    sheet.require(*keep)
    sheet = as_new(sheet, columns)
    table, is_case = table_of([sheet], columns), sheet.is_case
    kept = {
        name: [
            cell if isinstance(cell, str) else tidy(cell)
            for cell in sheet.every_row[name_key(name)].tolist()
        ]
        for name in keep
    }
    return RowsToPredict(table, ~is_case, sheet.is_misread, sheet.notices, kept)


def read_labels(
    given: Given, layout: Layout, class_names: Sequence[str], encoding: str | None = None
) -> Labels:
    """Row for row as `read_new_rows` gives them."""
    sheet, label = _sheet(given, layout.columns, encoding), layout.label
    sheet = as_new(sheet, layout.columns, label)
    if layout.task == "regression":
        found = read_quantities(sheet, label, layout.columns.notations.get(label, PLAIN))
    else:
        found = read_classes(sheet, label, class_names, layout.classes)
    is_case = sheet.is_case
    return Labels(_spread(found.values, is_case, 0), _spread(found.has_label, is_case, False))


def as_new(sheet: Sheet, columns: Columns, *others: str) -> Sheet:
    """With the columns that are used and the `others`, to be read by training's decisions."""
    sheet.require(*columns.used)
    if len(sheet) and (empty := [name for name in columns.used if sheet[name].empty.all()]):
        sheet.notices.append(
            f"{sheet.title} has nothing in {listed(empty)}, which the model goes by. Its "
            "predictions may be worse than expected."
        )
    differs = sheet.code_page != columns.code_page
    return replace(sheet.only([*columns.used, *others]), is_new=True, has_other_code_page=differs)


def _sheet(given: Given, columns: Columns, encoding: str | None, **settings: Any) -> Sheet:
    return read_sheet(
        given,
        columns.used,
        title_of(given, "the input"),
        encoding=encoding,
        code_page=columns.code_page,
        are_known=True,
        vectors=columns.vectors,
        **settings,
    )


def _spread(values: np.ndarray, is_case: np.ndarray, filler: object) -> np.ndarray:
    spread = np.full((len(is_case), *values.shape[1:]), filler, values.dtype)
    spread[is_case] = values
    return spread
