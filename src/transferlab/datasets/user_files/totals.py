"""Rows that sum up other rows: totals, subtotals and averages. One would wreck a regression.

They are known by their arithmetic, so in any language. A word such as Total only adds to that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import SAMPLE, Cells
from transferlab.datasets.user_files.names import name_key
from transferlab.datasets.user_files.numbers import resolution

LAST_ROWS = 8
LONGEST_SECTION = 5000
MOST_TRIES_IN_A_SECTION = 30
_STATISTICS: tuple[Callable[[np.ndarray], float], ...] = (
    *(np.mean, np.median, np.min, np.max, np.std, len),
    lambda values: float(np.std(values, ddof=min(1, len(values) - 1))),
)


@dataclass(frozen=True)
class _Look:
    """How a row differs from the ordinary ones, apart from its numbers."""

    says_so: bool
    stands_out: bool


def summary_rows(columns: list[Cells], count: int) -> list[int]:
    """Among the first `count` rows, none of which is blank."""
    return _Search(columns, count).run() if count >= 3 else []


class _Search:
    def __init__(self, columns: list[Cells], count: int) -> None:
        self.columns, self.count = columns, count
        self.is_numeric = [cells.sample.readings.share > 0.5 for cells in columns]
        numeric = [cells for cells, flag in zip(columns, self.is_numeric, strict=True) if flag]
        self.numbers = [cells.readings.values for cells in numeric]
        self.steps = np.array(
            [resolution(values[: min(SAMPLE, count // 2)]) for values in self.numbers]
        )
        self.found: dict[int, bool] = {}
        """Each summary, and whether it is beyond doubt."""

    def run(self) -> list[int]:
        if self.numbers:
            self._find_subtotals()
        for row in range(max(2, self.count - LAST_ROWS), self.count):
            if row not in self.found:
                self._try_as_last(row)
        # Subtotals run to the end of a table. One by itself among the rows may be chance.
        ends_so = self.count - 1 in self.found
        rows = [row for row, certain in self.found.items() if certain or ends_so]
        if not rows and self._sums_up(0, np.arange(1, self.count), self._look(0, slice(1, SAMPLE))):
            return [0]
        return sorted(rows)

    def _block(self, rows: np.ndarray | slice) -> np.ndarray:
        """(rows, numeric columns)"""
        return np.column_stack([values[rows] for values in self.numbers])

    def _tolerance(self, total: np.ndarray, terms: np.ndarray | int) -> np.ndarray:
        """A spreadsheet adds the numbers before it rounds them for show."""
        return np.asarray(np.minimum(self.steps * (1 + np.sqrt(terms)) / 2, 0.02 * np.abs(total)))

    def _ordinary(self, start: int, end: int) -> np.ndarray:
        return np.delete(np.arange(start, end), [r - start for r in self.found if start <= r < end])

    def _find_subtotals(self) -> None:
        starts = [0]
        while (row := self._next_subtotal(starts[-1])) is not None:
            # A larger section, or all of them, may end here too.
            while (row := row + 1) < self.count:
                look = self._look(row, self._ordinary(max(0, row - SAMPLE), row))
                sections = (self._ordinary(start, row) for start in [*starts[::-1][:20], 0])
                if not (look.says_so or look.stands_out) or not any(
                    self._accept(row, terms, look) for terms in sections
                ):
                    break
            starts.append(row)

    def _next_subtotal(self, start: int) -> int | None:
        block = self._block(slice(start, min(start + LONGEST_SECTION, self.count)))
        terms = np.arange(len(block))[:, None]
        sums = np.nancumsum(block, axis=0) - np.nan_to_num(block)
        is_sum = (np.abs(block - sums) <= self._tolerance(sums, terms)) & (block != 0)
        is_mean = np.abs(block - sums / np.maximum(terms, 1)) <= self.steps
        is_mean = (is_mean | np.isnan(block)).all(axis=1) & is_mean.any(axis=1) & (terms[:, 0] > 1)
        tries = (
            np.flatnonzero(flags)[:MOST_TRIES_IN_A_SECTION]
            for flags in (is_sum.any(axis=1), is_mean)
        )
        for row in (start + np.union1d(*tries)).tolist():
            look = self._look(row, self._ordinary(max(0, row - SAMPLE), row))
            if self._accept(row, np.arange(start, row), look):
                return int(row)
        return None

    def _accept(self, row: int, terms: np.ndarray, look: _Look) -> bool:
        # That two numbers add up to a third means nothing by itself.
        is_lone = row == self.count - 1 and not self.found
        fewest = 1 if look.says_so or self.found else 3 if is_lone else 2
        if len(terms) >= fewest and self._sums_up(row, terms, look):
            self.found[row] = len(terms) >= (2 if look.says_so else 10) and look.stands_out
        elif look.says_so and self._describes(row, terms, look):
            self.found[row] = len(terms) >= 10
        return row in self.found

    def _try_as_last(self, row: int) -> None:
        near = self._ordinary(max(0, row - SAMPLE), row)
        look = self._look(row, near)
        if not (look.says_so or look.stands_out or self._is_extreme(row, near)):
            return
        terms = self._ordinary(0, row)
        if self._accept(row, terms, look):
            return
        if self.found and self._sums_up(row, np.arange(row), look):
            self.found = {other: True for other, certain in self.found.items() if certain}
            self.found[row] = look.says_so
        elif self._describes(row, terms, look) or (look.says_so and self._is_stale(row, terms)):
            self.found[row] = look.says_so
        elif row - 1 in self.found and look.stands_out and self._is_bare(row):
            self.found[row] = False

    def _look(self, row: int, ordinary: np.ndarray | slice) -> _Look:
        has_word = stands_out = False
        for cells, is_numeric in zip(self.columns, self.is_numeric, strict=True):
            if is_numeric and np.isfinite(cells.readings.values[row]):
                continue
            key, others = name_key(cells[row]), cells.take(ordinary)
            if key in words.MISSING:
                stands_out |= not key and bool(others.empty.mean() < 0.1)
                continue
            named = words.words_of(key)
            flags = [words.is_among(word, words.SUMMARIES) for word in named if word != "grand"]
            # Where every cell differs, as texts do, only a cell of nothing but such words is odd.
            is_orderly = is_numeric or len(others.distinct[0]) <= max(1, len(others) / 2)
            is_word = len(flags) <= 4 and any(flags)
            if (is_word or is_orderly) and key not in others.keys[0]:
                has_word |= is_word
                stands_out |= is_orderly or all(flags)
        return _Look(has_word and stands_out, stands_out)

    def _is_extreme(self, row: int, near: np.ndarray) -> bool:
        return any(abs(v[row]) > np.fmax.reduce(np.abs(v[near]), initial=0) for v in self.numbers)

    def _is_bare(self, row: int) -> bool:
        """With no more than a caption and a value."""
        filled = sum(bool(name_key(cells[row])) for cells in self.columns)
        return filled <= max(1, len(self.columns) // 2)

    def _pairs(self, row: int, terms: np.ndarray) -> list[tuple[int, float, np.ndarray]]:
        """For each number of the row: its column, itself, and those that it may sum up."""
        pairs = [(i, v[row], v[terms]) for i, v in enumerate(self.numbers) if np.isfinite(v[row])]
        return [(index, value, above[np.isfinite(above)]) for index, value, above in pairs]

    def _sums_up(self, row: int, terms: np.ndarray, look: _Look) -> bool:
        if not (look.says_so or look.stands_out or self._is_extreme(row, terms[-SAMPLE:])):
            return False
        sums = precise = unexplained = 0
        for index, value, above in self._pairs(row, terms):
            total = above.sum()
            tolerance = self._tolerance(total, len(above))[index]
            if abs(value - total) > tolerance:
                unexplained += not any(_shows(value, f, above) for f in (np.mean, len))
            elif total and (look.says_so or np.count_nonzero(above) >= min(2, len(terms))):
                sums += 1
                # More than twice the largest, so that a sweep in doubling steps is no total.
                precise += abs(total) > max(200 * tolerance, 2.01 * np.abs(above).max())
        if look.says_so:
            return sums > 0 and (len(terms) > 2 or sums >= unexplained)
        if precise:
            return look.stands_out or sums >= unexplained
        return not unexplained and sums >= (1 if look.stands_out else 2)

    def _describes(self, row: int, terms: np.ndarray, look: _Look) -> bool:
        """Whether the row holds one statistic of each column, such as its mean."""
        pairs = self._pairs(row, terms)
        if not pairs or len(terms) < 2:
            return False
        expected = look.says_so or (look.stands_out and row - 1 in self.found)
        if expected:
            return any(all(_shows(v, f, above) for _, v, above in pairs) for f in _STATISTICS)
        if not look.stands_out or not all(_shows(v, np.mean, above) for _, v, above in pairs):
            return False
        chances = (resolution(np.array([v])) / (above.std() or 1e-300) for _, v, above in pairs)
        return bool(np.prod([min(1, chance) for chance in chances]) < 2e-3)

    def _is_stale(self, row: int, terms: np.ndarray) -> bool:
        """A row called Total that has no numbers, counts the rows, or dwarfs them."""
        if any(name_key(cells[row]) == str(len(terms)) for cells in self.columns):
            return True
        pairs = self._pairs(row, terms)
        return bool(self.numbers) and all(v > 3 * above.max(initial=0) for _, v, above in pairs)


def _shows(value: float, statistic: Callable[[np.ndarray], float], above: np.ndarray) -> bool:
    """Whether `value` is that statistic, rounded for show."""
    return bool(
        len(above) and abs(value - statistic(above)) <= 0.51 * resolution(np.array([value]))
    )
