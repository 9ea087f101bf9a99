"""Which rows below the header are cases, and which are titles, totals or notes."""

import re

import numpy as np
import pyarrow.compute as pc

from transferlab.datasets.user_files.captions import is_numbers
from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.footnotes import announces_itself, count_footnotes
from transferlab.datasets.user_files.grids import HEADER_WITHIN, outermost
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.names import name_key
from transferlab.datasets.user_files.totals import summary_rows
from transferlab.datasets.user_files.words import MISSING

FEWEST_ROWS_UNDER_UNITS = 5


def find_cases(
    by_key: dict[str, Cells],
    is_named: list[bool],
    is_filled: np.ndarray,
    title_rows: int,
    to_predict: Columns | None,
) -> tuple[np.ndarray, list[Cells], dict[str, list[int]]]:
    """The rows that are cases, their cells, and the other rows by what they are.

    `title_rows` stood above the header. Rows `to_predict` are skipped only beyond doubt.
    """
    headers = _repeated_headers(
        [pair for pair, flag in zip(by_key.items(), is_named, strict=True) if flag]
    )
    titles = [
        row
        for header in headers
        for row in _titles(header, [*by_key.values()], is_filled, title_rows)
        if not _could_be_data(by_key, row, to_predict)
    ]
    units = [0] * _opens_with_units([*by_key.values()], is_filled)
    rows = np.setdiff1d(np.flatnonzero(is_filled), np.array([*headers, *titles, *units], int), True)
    columns = [cells.take(rows) for cells in by_key.values()]
    end = len(rows) - count_footnotes(columns, is_named)
    summaries = summary_rows(outermost(columns), end, only_certain=bool(to_predict))
    notes = [n for n in range(end, len(rows)) if not _could_be_data(by_key, rows[n], to_predict)]
    cases = np.delete(np.arange(len(rows)), [*summaries, *notes])
    skipped = {
        "blank": np.flatnonzero(~is_filled).tolist(),
        "units": units,
        "titles": titles,
        "the header again": headers,
        "totals or averages": rows[summaries].tolist(),
        "notes": rows[notes].tolist(),
    }
    return rows[cases], [cells.take(cases) for cells in columns], skipped


def _repeated_headers(named: list[tuple[str, Cells]]) -> list[int]:
    """As in files that were joined. In a table of one column, its name may be a value."""
    if len(named) < 2 or any(cells.text is None for _, cells in named):
        return []
    key, cells = max(named[::-1], key=lambda pair: pair[0].isascii() and " " not in pair[0])
    alike = pc.match_substring(pc.utf8_lower(cells.text), key).to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(alike)
    for key, cells in named:
        if len(rows):
            keys, codes = cells.take(rows).keys
            rows = rows[codes == (keys.index(key) if key in keys else -1)]
    return [int(row) for row in rows]


def _opens_with_units(columns: list[Cells], is_filled: np.ndarray) -> bool:
    """Whether the first row has only words above numbers, and elsewhere dashes or brackets."""
    if len(is_filled) < FEWEST_ROWS_UNDER_UNITS or len(columns) < 2 or not is_filled[0]:
        return False
    filled = [(cells, name_key(cells[0])) for cells in outermost(columns) if not cells.empty[0]]
    words_over_numbers = [
        key not in MISSING
        and cells.text
        and is_numbers(cells)
        and np.isnan(cells.readings.values[0])
        for cells, key in filled
    ]
    return any(words_over_numbers) and all(
        is_word or re.fullmatch(r"[-–—]|\(\D+\)|\[\D+\]", key)
        for is_word, (_, key) in zip(words_over_numbers, filled, strict=True)
    )


def _titles(header: int, columns: list[Cells], is_filled: np.ndarray, most: int) -> list[int]:
    """The lone cells above a repeated header: all after a blank row, or as the first had."""
    lone: list[int] = []
    after_blank = 0
    for row in range(header - 1, max(-1, header - HEADER_WITHIN), -1):
        if not is_filled[row]:
            after_blank = len(lone)
        elif sum(not cells.empty[row] for cells in columns) == 1:
            lone.append(row)
        else:
            break
    return lone[: max(most, after_blank)][::-1]


def _could_be_data(by_key: dict[str, Cells], row: int, to_predict: Columns | None) -> bool:
    """For a row like a title or a note. Anything could be a text, and most words a category."""

    def held(names: list[str]) -> list[str]:
        keys = (name_key(by_key[key][row]) for key in map(name_key, names) if key in by_key)
        return list(filter(None, keys))

    if not to_predict:
        return False
    return bool(held(to_predict.text)) or any(
        len(to_predict.used) == 1 or (re.search(r"\w", key) and not announces_itself(key))
        for key in held(to_predict.categories)
    )
