"""Sheets as one table, by a layout's columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.inputs import (
    ABSENT,
    CategoryInput,
    ImageInput,
    Input,
    NumberInput,
    TextInput,
)
from transferlab.datasets.table import Table
from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.image_cells import ImageColumn
from transferlab.datasets.user_files.kinds import FEW_VALUES, are_slips
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.names import BARE_NUMBER, match_keys, name_key, tidy
from transferlab.datasets.user_files.readings import NO_ROWS
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.datasets.user_files.values import PLAIN, date_numbers, read_numbers
from transferlab.datasets.user_files.vectors import is_absent, read_vectors


def table_of(sheets: Sequence[Sheet], columns: Columns, white: float | None = None) -> Table:
    """The first sheet must have every column. In the others, an absent one is empty.

    `white` is the level of white that a model's images had. By default, each sheet's show theirs.
    """
    sheets[0].require(*columns.used)
    count = sum(map(len, sheets))
    number_names = [name for name, width in _widths(columns).items() for _ in range(width)]
    # By column, which is how it is filled, and how trees read it.
    numbers, start = np.empty((count, len(number_names)), order="F"), 0
    for sheet in sheets:
        for index, values in enumerate(_numbers(sheet, columns)):
            np.add(values, 0.0, out=numbers[start : start + len(sheet), index])  # −0 repeats 0
        start += len(sheet)
    inputs: list[Input] = [_images(sheets, name, white) for name in columns.images]
    for name in columns.text:
        inputs.append(TextInput([text for one in sheets for text in _texts(one, name)], name))
    inputs += [_categories(sheets, columns.categories), NumberInput(numbers, number_names)]
    return Table(count, inputs)


def _images(sheets: Sequence[Sheet], name: str, white: float | None) -> ImageInput:
    found = ImageInput(ImageFiles.joined([ImageColumn(one, name).files(white) for one in sheets]))
    return found if sheets[0].is_new else found.with_copies_known()


def _texts(sheet: Sheet, name: str) -> list[str]:
    if name not in sheet:
        return [""] * len(sheet)
    sheet.refuse_errors(name)
    cells, codes = sheet[name].distinct
    return list(np.array(list(map(tidy, cells)), object)[codes].tolist())


def _categories(sheets: Sequence[Sheet], names: Sequence[str]) -> CategoryInput:
    levels: list[str] = []
    found = np.full((sum(map(len, sheets)), len(names)), ABSENT, np.int32, order="F")
    for index, name in enumerate(names):
        start, known = 0, list[str]()
        for sheet in sheets:
            if name in sheet:
                sheet.refuse_errors(name)
                keys, codes = sheet[name].keys
                known = known or _one_for_each_meaning(keys)
                found[start : start + len(sheet), index] = len(levels) + codes
                keys = match_keys(keys, known)
                levels += [f"{name_key(name)}={key}" for key in keys]
                if not sheet.is_new:  # there, they are levels that the model does not know
                    sheet.note_missing(name, strays := _stray_numbers(keys, codes))
                    found[start + strays, index] = ABSENT
            start += len(sheet)
    return CategoryInput.of(found, list(names), levels)


def _one_for_each_meaning(keys: list[str]) -> list[str]:
    """Files that were joined may have both True and 1."""
    if len(keys) > 2 and set(keys) <= {*words.FLAGS, ""}:
        flags = {words.FLAGS.get(key): key for key in sorted(keys, key=len)}
        return list(flags.values()) if {0, 1} <= set(flags) else keys
    return keys


def _stray_numbers(keys: list[str], codes: np.ndarray) -> np.ndarray:
    """The rows of the few numbers that have slipped into a column of a few words."""
    numbers = [n for n, key in enumerate(keys) if BARE_NUMBER.fullmatch(key)]
    if not numbers or not 0 < len(keys) - len(numbers) <= FEW_VALUES:
        return NO_ROWS
    rows = np.flatnonzero(np.isin(codes, numbers))
    are_rare = len(rows) < 2 * len(numbers) and are_slips(len(rows), len(codes))
    return rows if are_rare else NO_ROWS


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
    unfit = np.flatnonzero(~fits).tolist()
    strays = np.array([row for row in unfit if not is_absent(tidy(sheet[name][row]))], int)
    problem = f"is not a vector of {length} numbers"
    sheet.allow_few(name, strays, (fits.sum() + len(strays)) / 2, problem)
    sheet.note_missing(name, strays)
    vectors[strays] = np.nan
    return vectors
