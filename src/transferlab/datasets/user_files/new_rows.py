"""Rows to predict or to test on, read as the training rows were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.targets.coordinate import CoordinateTarget
from transferlab.datasets.targets.target import Target
from transferlab.datasets.user_files.conversion import table_of
from transferlab.datasets.user_files.image_cells import ImageColumn
from transferlab.datasets.user_files.label_columns import read_as
from transferlab.datasets.user_files.labels import Labels
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.names import listed, name_key, tidy
from transferlab.datasets.user_files.points import as_shares
from transferlab.datasets.user_files.sheet import Given, Sheet, read_sheet, title_of
from transferlab.datasets.user_files.times import read_times
from transferlab.datasets.user_files.values import read_numbers
from transferlab.errors import TransferlabError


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
    times: np.ndarray | None = None


def read_new_rows(
    given: Given,
    columns: Columns,
    encoding: str | None = None,
    keep: Sequence[str] = (),
    white: float = 0,
) -> RowsToPredict:
    sheet = _sheet(given, columns, encoding, keep=keep, to_predict=columns)
    sheet.require(*keep)
    times = (
        read_times(replace(sheet, is_new=True, notices=[]), columns.clock)
        if columns.clock
        else None
    )
    sheet = as_new(sheet, columns)
    table, is_case = table_of([sheet], columns, white), sheet.is_case
    kept = {
        name: [
            cell if isinstance(cell, str) else tidy(cell)
            for cell in sheet.every_row[name_key(name)].tolist()
        ]
        for name in keep
    }
    return RowsToPredict(table, ~is_case, sheet.is_misread, sheet.notices, kept, times)


def read_labels(given: Given, layout: Layout, targets: Sequence[Target]) -> dict[str, Labels]:
    """Row for row as `read_new_rows` gives them. The file needs at least one of the labels."""
    sheet = _sheet(given, layout.columns, layout.encoding)
    targets = [target for target in targets if target.name in sheet] or targets[:1]
    sheet = as_new(sheet, layout.columns, *(target.name for target in targets))
    # A missing file is thus named before any training.
    images = [ImageColumn(sheet, name).files() for name in layout.columns.images]
    found, is_case = {one.name: read_as(one, sheet, layout) for one in targets}, sheet.is_case
    for target in targets:
        if isinstance(target, CoordinateTarget):
            pixels = np.where(found[target.name].has_label, found[target.name].values, np.nan)
            shares = as_shares(target, pixels, images[0].sizes(), sheet.place)
            found[target.name] = Labels(np.nan_to_num(shares), ~np.isnan(shares))
    return {
        name: replace(
            one,
            values=_spread(one.values, is_case, 0),
            has_label=_spread(one.has_label, is_case, False),
        )
        for name, one in found.items()
    }


def images_in(table: Path, columns: Columns, encoding: str | None) -> dict[Path, Path]:
    """The images that a table names, by their places in its folder of copies."""
    sheet = _sheet(table, columns, encoding, to_predict=columns)
    each = (ImageColumn(sheet, name).copies() for name in columns.images if name in sheet)
    return {place: file for copies in each for place, file in copies.items()}


def read_weights(sheet: Sheet, layout: Layout) -> np.ndarray:
    """With a mean of 1 over the labelled rows. They are all 1 if the file lacks the column."""
    labels = [label for label in layout.labels if label in sheet]
    if not (name := layout.weight) or name not in sheet or not labels:
        return np.ones(len(sheet))
    weights = read_numbers(sheet.only([name]), name)
    has_label = np.any([~sheet[label].empty for label in labels], axis=0)
    if len(wrong := np.flatnonzero(has_label & ~(weights >= 0))):
        raise sheet.fault(wrong[0], name, "is no weight, which must be a number of at least 0.")
    if has_label.any() and not weights[has_label].any():
        raise TransferlabError(f"every weight in column {name!r} of {sheet.title} is 0")
    usual = weights[has_label].mean() if has_label.any() else 1
    return np.where(has_label, np.maximum(weights / usual, 1e-9), 1)  # so that no fold weighs 0


def read_test_weights(given: Given, layout: Layout) -> np.ndarray:
    """Row for row as `read_labels` gives them."""
    sheet = _sheet(given, layout.columns, layout.encoding)
    return _spread(read_weights(sheet, layout), sheet.is_case, 1)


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
