"""Which row names the columns. A row of data must never pass: it would reach params.yaml."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import Cell, Cells
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.grids import (
    ENOUGH_COLUMNS,
    HEADER_WITHIN,
    Grid,
    matches,
    outermost,
    width_of,
)
from transferlab.datasets.user_files.names import name_key, tidy, word_count
from transferlab.datasets.user_files.vectors import vector_length
from transferlab.errors import TransferlabError

# How much each sign speaks for a header (+) or for a row of data (−).
WORD_OVER_VALUES, USUAL_NAME, UNLIKE_ITS_COLUMN, SHORT_OVER_TEXTS = 6, 4, 2, 1
VALUE_OVER_VALUES, LIKE_ITS_COLUMN = -4, -3


def find_header(grid: Grid, title: str, keys: Collection[str], are_known: bool) -> int:
    """The row that shows most of the expected `keys`; failing that, the first as wide as the data.

    `are_known` says that the keys were columns before, rather than a guess at the label.
    """
    top = grid.top()
    if not (filled := [index for index, row in enumerate(top) if width_of(row)]):
        raise TransferlabError(f"{title} is empty")
    usual = Counter(width_of(top[index]) for index in filled).most_common(1)[0][0]
    filled = filled[:HEADER_WITHIN]
    wide = next((index for index in filled if width_of(top[index]) >= usual), filled[0])
    shown = {index: matches(top[index], keys) for index in filled}
    # Among the rows of data, an expected name is only a value that happens to look like one.
    candidates = [i for i in filled if i <= wide + 1 or shown[i] > 1 or i - 1 not in filled]
    best = max(candidates, key=lambda index: (shown[index], index == wide))
    if shown[best] > 1 or (are_known and shown[best] == len(keys)):
        return best
    for index in dict.fromkeys([best, wide]):
        below = [cells.take(slice(index + 1, None)) for cells in outermost(grid.columns)]
        if not _is_data(outermost(top[index]), below):
            return index
    raise TransferlabError(
        f"{title}: the header is missing, since row {wide + 1} looks like the rows below it. Add a "
        "first row that names the columns, with names that are not values in them."
    )


def _is_data(row: list[Cell], columns: list[Cells]) -> bool:
    """Whether this row is like the cells below it, by the sum of its columns' signs."""
    if not len(columns[0]):
        return False
    heads, columns = Cells.of(row), [cells.sample for cells in columns]
    is_number = np.array(list(map(_is_number, row)))
    if (is_number | heads.empty).all():
        # A data frame's columns may be called 0, 1, 2. Measurements seldom come out so round.
        are_places = np.array_equal(heads.readings.values[is_number], range(is_number.sum()))
        fractions = [np.mean(cells.readings.values % 1 > 0) for cells in columns]
        return not (are_places and is_number.sum() > 1 and max(fractions) > 0.9)
    # Files that were joined repeat their header, which is no sign that its names are values.
    same = [cells.equals(name_key(cell)) for cell, cells in zip(row, columns, strict=True)]
    repeats = np.all(same, axis=0)
    score = LIKE_ITS_COLUMN * len(row) * (repeats.mean() > 0.2)
    recurring = sum((flags & ~repeats).any() for flags in np.array(same)[is_number])
    numbered = _is_series(heads.readings.values[is_number]) and is_number.sum() - recurring >= 2
    for index, cells in enumerate(columns):
        below = cells.take(np.flatnonzero(~repeats & ~cells.empty))
        if heads.empty[index]:  # a data frame's index, which comes first, has no name
            score += LIKE_ITS_COLUMN * (index > 0 and len(below) > len(cells) / 2)
        elif len(below) and not (numbered and is_number[index]):
            score += _sign(tidy(row[index]), below)
    return bool(score < 0)


def _is_number(cell: Cell) -> bool:
    return Cells.of([cell]).readings.share == 1


def _is_series(numbers: np.ndarray) -> bool:
    """Columns may be named by numbers: 0, 1, 2, or years, or wavelengths."""
    steps = np.diff(numbers[: ENOUGH_COLUMNS // 3])
    if not len(steps):
        return False
    counts_up = (steps == 1).all() and (numbers[0] in (0, 1) or 1900 < numbers[0] < 2100)
    is_even = len(steps) >= 4 and steps[0] and np.allclose(steps, steps[0], rtol=0.2)
    return bool(counts_up or is_even)


def _sign(head: str, below: Cells) -> int:
    """Positive if the top cell looks like its column's name, and negative if like a value."""
    key, (keys, codes), alone = name_key(head), below.keys, Cells.of([head])
    if below.readings.share > 0.6 or read_dates(below).share > 0.6 or vector_length(below):
        is_value = _is_number(head) or read_dates(alone).share or vector_length(alone)
        if alone.readings.values[0] % 1 > 0:  # a column may be called 2024, but hardly 3.2
            return 2 * VALUE_OVER_VALUES
        if is_value or key in keys or key in words.MISSING:
            return VALUE_OVER_VALUES
        return WORD_OVER_VALUES
    if key in keys or _is_number(head):
        return LIKE_ITS_COLUMN
    if re.search(r"\d", key) and re.sub(r"\d+", "1", key) in {re.sub(r"\d+", "1", k) for k in keys}:
        return VALUE_OVER_VALUES
    length, lengths = word_count(key), [word_count(other) for other in keys]
    if length <= 3 and set(words.words_of(head)[-1:]) & {*words.PROSE, *words.CLASSES}:
        return USUAL_NAME
    if np.mean(lengths) >= 3 and len(keys) > len(codes) / 4:
        if length >= 5 and not key.endswith(("?", ":")):
            return LIKE_ITS_COLUMN
        return SHORT_OVER_TEXTS * bool(length <= 3 and length < np.quantile(lengths, 0.1))
    return UNLIKE_ITS_COLUMN * bool((np.bincount(codes) == 1).sum() <= 0.1 * len(codes))
