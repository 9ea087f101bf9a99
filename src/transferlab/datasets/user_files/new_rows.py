"""Rows to predict or to test on, read as the training rows were."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import class_numbers
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.names import name_key, tidy
from transferlab.datasets.user_files.numbers import read_numbers
from transferlab.datasets.user_files.sheet import Given, given_sheet
from transferlab.datasets.user_files.tables import table_of


@dataclass(frozen=True)
class NewRows:
    table: Table
    """A row for each of the input's, from its first to its last."""
    blank: np.ndarray
    """The rows that hold no case: empty ones, repeated headers, totals and notes."""
    notices: list[str]
    kept: dict[str, list[str]]
    """The cells of the columns that were asked for, as written."""


@dataclass(frozen=True)
class Labels:
    values: np.ndarray
    """Numbers, or indices into the class names with −1 for a class that is not among them."""
    has_label: np.ndarray


def read_new_rows(
    given: Given, columns: Columns, encoding: str | None = None, keep: Sequence[str] = ()
) -> NewRows:
    sheet = given_sheet(given, columns.used, "the input")
    kept = {name: list(map(tidy, sheet[name])) for name in keep}
    blank = [not any(map(tidy, row)) for row in zip(*sheet.columns.values(), strict=True)]
    return NewRows(table_of([sheet], columns), np.array(blank), sheet.notices, kept)


def read_labels(
    given: Given, layout: Layout, class_names: Sequence[str], encoding: str | None = None
) -> Labels:
    """Row for row as `read_new_rows` gives them."""
    sheet = given_sheet(given, layout.columns.used, "the input")
    if layout.task == "regression":
        numbers = read_numbers(sheet, layout.label)
        return Labels(np.nan_to_num(numbers), ~np.isnan(numbers))
    keys = [name_key(cell) for cell in sheet[layout.label]]
    known = [name_key(name) for name in class_names]
    return Labels(class_numbers(keys, known), np.array([bool(key) for key in keys]))
