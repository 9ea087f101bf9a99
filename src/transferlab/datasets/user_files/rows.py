"""Which rows below the header are cases, and which are titles, totals or notes."""

import re
from itertools import compress

import numpy as np
import pyarrow.compute as pc

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import SAMPLE, Cells
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.grids import HEADER_WITHIN, outermost
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.names import name_key, word_count
from transferlab.datasets.user_files.totals import summary_rows

FEWEST_ROWS_UNDER_UNITS, FEWEST_ROWS_OVER_NOTES, MOST_NOTES = 5, 3, 30
_SIGN = re.compile(r"[*†‡©※#]|\(?\d+ (rows|records)\b")


def find_cases(
    by_key: dict[str, Cells],
    is_named: list[bool],
    is_filled: np.ndarray,
    title_rows: int,
    to_predict: Columns | None,
) -> tuple[np.ndarray, list[Cells], dict[str, list[int]]]:
    """The rows that are cases, their cells, and the other rows by what they are.

    `title_rows` is how many rows stood above the header. With the columns `to_predict`, a row is
    skipped only if it cannot be data.
    """
    headers = _repeated_headers(list(compress(by_key.items(), is_named)))
    titles = [
        row
        for header in headers
        for row in _titles(header, [*by_key.values()], is_filled, title_rows)
        if not _could_be_data(by_key, row, to_predict)
    ]
    units = [0] * _opens_with_units([*by_key.values()], is_filled)
    rows = np.setdiff1d(np.flatnonzero(is_filled), np.array([*headers, *titles, *units], int), True)
    columns = [cells.take(rows) for cells in by_key.values()]
    end = len(rows) - _count_notes(columns, is_named)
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
            rows = rows[cells.take(rows).equals(key)]
    return [int(row) for row in rows]


def _opens_with_units(columns: list[Cells], is_filled: np.ndarray) -> bool:
    """Whether the first row has only words above numbers, and elsewhere dashes or brackets."""
    if len(is_filled) < FEWEST_ROWS_UNDER_UNITS or len(columns) < 2 or not is_filled[0]:
        return False
    filled = [(cells, name_key(cells[0])) for cells in outermost(columns) if not cells.empty[0]]
    return all(
        re.fullmatch(r"[-–—]|\(\D+\)|\[\D+\]", key)
        or (
            key not in words.MISSING and not Cells.of([key]).readings.count and c.are_mostly_numbers
        )
        for c, key in filled
    ) and any(cells.are_mostly_numbers for cells, _ in filled)


def _titles(header: int, columns: list[Cells], is_filled: np.ndarray, most: int) -> list[int]:
    """The rows of one cell above a repeated header: up to `most`, or all below a blank row."""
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
    return (
        bool(held(to_predict.text))
        or any("." in key for key in held(to_predict.images))
        or any(
            len(to_predict.used) == 1 or (re.search(r"\w", key) and not _opens_like_a_note(key))
            for key in held(to_predict.categories)
        )
    )


def _count_notes(columns: list[Cells], is_named: list[bool]) -> int:
    """How many of the last rows, none of which is blank, are notes."""
    count, bare = len(columns[0]), list[list[tuple[int, str]]]()
    if len(columns) == 1:
        return 0
    for row in range(count - 1, max(FEWEST_ROWS_OVER_NOTES, count - MOST_NOTES) - 1, -1):
        keys = [
            (index, key) for index, cells in enumerate(columns) if (key := name_key(cells[row]))
        ]
        is_full = sum(is_named[index] for index, _ in keys) > max(1, sum(is_named) // 2)
        if not keys or (is_full and not _is_split_note(keys[0][1], columns[keys[0][0]])):
            break
        bare.insert(0, keys)
    table = slice(max(0, count - len(bare) - SAMPLE), count - len(bare))
    # A note may run on over several rows, but nothing that fits the table follows it.
    notes = 0
    for place, keys in enumerate(reversed(bare), 1):
        index, key = keys[0]
        above = columns[index].take(table)
        if key in above.keys[0] or key in words.MISSING:
            break
        if not is_named[index] or _is_out_of_place(key, above):
            notes = place
    return notes


def _is_split_note(key: str, cells: Cells) -> bool:
    """Whether this opens a note, such as `Source: registry, 2024`, that its comma has split."""
    if key.partition(":")[0].strip() not in words.NOTES or ":" not in key:
        return False
    others = cells.sample.keys[0]
    return (
        sum(":" in other for other in others) <= 2
        and np.median(list(map(word_count, others))).item() < 3
    )


def _is_out_of_place(key: str, above: Cells) -> bool:
    alone, others = Cells.of([key]), [other for other in above.keys[0] if other]
    if not re.search(r"\w", key):  # a rule or a fence
        return all(re.search(r"\w", other) for other in others)
    if alone.readings.share and above.readings.share:
        return False
    if above.readings.share > 0.9:
        return True
    if read_dates(above).share > 0.9:
        return not read_dates(alone).share
    lengths = [word_count(other) for other in others] or [0]
    if np.mean(lengths) >= 3:  # among texts, a row with nothing else is one without a label
        return _opens_like_a_note(key) and not any(map(_opens_like_a_note, others))
    is_caption = re.search(r"\w: ", key) and not any(":" in other for other in others)
    return bool(is_caption or _opens_like_a_note(key) or word_count(key) > max(lengths) + 1)


def _opens_like_a_note(key: str) -> bool:
    """As `* estimated` and `Source: registry` do."""
    first = "".join(words.words_of(key)[:1])
    return bool(_SIGN.match(key) or (first in words.NOTES and re.search(r":|\d{4}", key)))
