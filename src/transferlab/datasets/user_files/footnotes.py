"""Notes below a table, such as its source or when it was exported."""

import re

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import SAMPLE, Cells
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.names import name_key, word_count

MOST_NOTES = 30
FEWEST_ROWS = 3
_SIGN = re.compile(r"[*†‡©※#]|\(?\d+ (rows|records)\b")


def count_footnotes(columns: list[Cells], is_named: list[bool]) -> int:
    """How many of the last rows, none of which is blank, are notes."""
    count, bare = len(columns[0]), list[list[tuple[int, str]]]()
    if len(columns) == 1:
        return 0
    for row in range(count - 1, max(FEWEST_ROWS, count - MOST_NOTES) - 1, -1):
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
    """As `Source: registry, 2024` is by its comma. Among texts, a case could begin so."""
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
        return announces_itself(key) and not any(map(announces_itself, others))
    is_caption = re.search(r"\w: ", key) and not any(":" in other for other in others)
    return bool(is_caption or announces_itself(key) or word_count(key) > max(lengths) + 1)


def announces_itself(key: str) -> bool:
    first = "".join(words.words_of(key)[:1])
    return bool(_SIGN.match(key) or (first in words.NOTES and re.search(r":|\d{4}", key)))
