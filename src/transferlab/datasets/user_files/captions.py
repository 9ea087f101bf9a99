"""How a row differs from the ordinary ones, apart from its numbers."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.names import name_key

LONGEST_CAPTION = 4


@dataclass(frozen=True)
class Look:
    stands_out: bool
    """By a gap in a full column, or by a caption, and with nothing that only a case would have."""
    says_so: bool
    """It stands out, and has a word such as Total."""
    captions: list[tuple[Cells, str]]
    """Its cells that no ordinary row has, each with its column."""


def look_of(columns: list[Cells], row: int, ordinary: np.ndarray) -> Look:
    captions, has_gap, has_word, is_odd = [], False, False, False
    for cells in columns:
        is_numeric = is_numbers(cells)
        if is_numeric and np.isfinite(cells.readings.values[row]):
            continue
        key, others = name_key(cells[row]), cells.take(ordinary)
        if key in words.MISSING or key in words.SPREADSHEET_ERRORS:
            has_gap |= not key and bool(others.empty.mean() < 0.1)
            continue
        if row and key == name_key(cells[row - 1]):  # a subtotal may repeat its section's name
            continue
        named = [word for word in words.words_of(key) if word != "grand"]
        if key in others.keys[0] or len(named) > LONGEST_CAPTION:
            return Look(False, False, [])
        flags = [words.is_among(word, words.SUMMARIES) for word in named]
        # Where every cell differs, as texts do, only a cell of nothing but such words is odd.
        is_orderly = is_numeric or len(cells.sample.distinct[0]) <= len(cells.sample) / 2
        is_odd |= is_orderly or (any(flags) and all(flags))
        has_word |= any(flags)
        captions.append((cells, key))
    stands_out = has_gap or is_odd
    return Look(stands_out, stands_out and has_word, captions)


def is_numbers(cells: Cells) -> bool:
    return cells.sample.readings.share > 0.5
