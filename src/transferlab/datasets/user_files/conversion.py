"""Sheets as one table, by a layout's columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from transferlab.datasets.table import ABSENT, Table, sorted_levels
from transferlab.datasets.user_files.date_columns import date_numbers
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.names import name_key, tidy, unpadded
from transferlab.datasets.user_files.number_columns import PLAIN, read_numbers
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.datasets.user_files.vectors import is_absent, read_vectors


def table_of(sheets: Sequence[Sheet], columns: Columns) -> Table:
    """The first sheet must have every column. In the others, an absent one is empty."""
    sheets[0].require(*columns.used)
    texts = [text for sheet in sheets for text in _texts(sheet, columns.text)]
    level_names, categories = _categories(sheets, columns.categories)
    number_names = [name for name, width in _widths(columns).items() for _ in range(width)]
    # By column, which is how it is filled, and how trees read it.
    numbers, start = np.empty((len(texts), len(number_names)), order="F"), 0
    for sheet in sheets:
        for index, values in enumerate(_numbers(sheet, columns)):
            np.add(values, 0.0, out=numbers[start : start + len(sheet), index])  # −0 repeats 0
        start += len(sheet)
    vectors = np.empty((len(texts), 0))
    return Table(texts, categories, columns.categories, level_names, numbers, number_names, vectors)


def _texts(sheet: Sheet, names: Sequence[str]) -> list[str]:
    parts = []
    for name in filter(sheet.__contains__, names):
        sheet.refuse_errors(name)
        cells, codes = sheet[name].distinct
        parts.append(np.array(list(map(tidy, cells)), object)[codes].tolist())
    if len(parts) < 2:
        return parts[0] if parts else [""] * len(sheet)
    return [" ".join(row).strip() for row in zip(*parts, strict=True)]


def _categories(sheets: Sequence[Sheet], names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    levels: list[str] = []
    found = np.full((sum(map(len, sheets)), len(names)), ABSENT, np.int32, order="F")
    for index, name in enumerate(names):
        start, spelt = 0, dict[str, str]()
        for sheet in sheets:
            if name in sheet:
                sheet.refuse_errors(name)
                keys, codes = sheet[name].keys
                found[start : start + len(sheet), index] = len(levels) + codes
                prefix = name_key(name)
                levels += [f"{prefix}={spelt.get(k) or spelt.get(unpadded(k), k)}" for k in keys]
                # A spreadsheet or a data frame turns the code 01 into 1, so either finds the other.
                if sheet is sheets[0] and len(sheets) > 1:
                    spelt = {unpadded(key): key for key in keys} | {key: key for key in keys}
            start += len(sheet)
    level_names, indices = sorted_levels(levels)
    return level_names, np.append(indices, np.int32(ABSENT))[found]


def _widths(columns: Columns) -> dict[str, int]:
    dates = {name: 4 + settings.hours for name, settings in columns.dates.items()}
    return dict.fromkeys(columns.numbers, 1) | columns.vectors | dates


def _numbers(sheet: Sheet, columns: Columns) -> Iterator[np.ndarray | float]:
    for name, width in _widths(columns).items():
        if name not in sheet:
            yield from [np.nan] * width
        elif name in columns.dates:
            yield from date_numbers(sheet, name, columns.dates[name])
        elif name in columns.vectors:
            yield from _vectors(sheet, name, width).T
        else:
            yield read_numbers(sheet, name, columns.notations.get(name, PLAIN))


def _vectors(sheet: Sheet, name: str, length: int) -> np.ndarray:
    vectors, fits = read_vectors(sheet[name], length)
    for row in np.flatnonzero(~fits).tolist():
        if not is_absent(tidy(sheet[name][row])):
            raise sheet.fault(row, name, f"is not a vector of {length} numbers")
    return vectors
