"""Rows that sum up other rows: totals, subtotals and averages. One would wreck a regression.

They are known by their arithmetic, so in any language. The less a match could be chance, the less
the row has to stand out in other ways.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import SAMPLE, Cells
from transferlab.datasets.user_files.names import name_key
from transferlab.datasets.user_files.numbers import resolution

LAST_ROWS = 8
LONGEST_CAPTION = 4
LONGEST_SECTION = 5000
MOST_TRIES_IN_A_SECTION = 20
MOST_SECTIONS_IN_ONE = 20
Statistic = Callable[[np.ndarray], float]
_STATISTICS: tuple[Statistic, ...] = (
    *(np.mean, np.median, np.min, np.max, np.std, len),
    lambda values: float(np.std(values, ddof=min(1, len(values) - 1))),
)


class Evidence(IntEnum):
    """How surely a row is a summary. Strong evidence is enough anywhere in a table."""

    NONE = 0
    WEAK = 1
    """Enough only beside other summaries, in a table that ends in one."""
    FAIR = 2
    """Enough for the last rows."""
    STRONG = 3


@dataclass(frozen=True)
class Look:
    """How a row differs from the ordinary ones, apart from its numbers."""

    stands_out: bool
    """It has a caption, or a gap in a full column, and no cell that only a case would have."""
    says_so: bool
    """It stands out, and has a word such as Total."""
    captions: list[tuple[Cells, str]]
    """Its cells that no ordinary row has, each with its column."""


def _look_of(columns: list[Cells], row: int, ordinary: np.ndarray) -> Look:
    captions, has_gap, has_word, is_odd = [], False, False, False
    for cells in columns:
        is_numeric = cells.are_mostly_numbers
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


def summary_rows(columns: list[Cells], count: int, only_certain: bool = False) -> list[int]:
    """The summaries among the first `count` rows, none of which is blank."""
    if count < 3:
        return []
    search = _Search(columns, count)
    return [row for row in search.run() if not only_certain or search.is_certain(row)]


class _Search:
    """Looks for subtotals from the top, then at the last rows, and failing that at the first."""

    def __init__(self, columns: list[Cells], count: int) -> None:
        self.columns, self.count = columns, count
        self.numbers = [cells.readings.values for cells in columns if cells.are_mostly_numbers]
        head = slice(min(SAMPLE, count // 2))
        self.steps = np.array([resolution(values[head]) for values in self.numbers])
        self.found: dict[int, tuple[Evidence, Look]] = {}

    def run(self) -> list[int]:
        # Subtotals run to the end of a table. Any that stop short of it were chance.
        if self.numbers and self._find_subtotals() < self.count - LAST_ROWS:
            self._keep_strong()
        for row in range(max(2, self.count - LAST_ROWS), self.count):
            if row not in self.found:
                self._try_as_last(row)
        self.found = {row: found for row, found in self.found.items() if self._is_apart(found[1])}
        weight = sum(map(self._evidence, self.found))
        is_enough = self._evidence(self.count - 1) >= Evidence.FAIR or weight >= Evidence.STRONG
        if self.count - 1 not in self.found or not is_enough:
            self._keep_strong()
        if not self.found:
            self._try_as_first()
        return sorted(self.found)

    def is_certain(self, row: int) -> bool:
        """Whether its caption or its gaps leave no doubt that the arithmetic is not chance."""
        evidence, look = self.found[row]
        is_named = look.says_so and self.count >= 10
        return is_named or (look.stands_out and evidence == Evidence.STRONG)

    def _evidence(self, row: int) -> Evidence:
        return self.found[row][0] if row in self.found else Evidence.NONE

    def _note(self, row: int, evidence: Evidence, look: Look) -> bool:
        if evidence:
            self.found[row] = evidence, look
        return bool(evidence)

    def _keep_strong(self) -> None:
        self.found = {row: pair for row, pair in self.found.items() if pair[0] == Evidence.STRONG}

    def _is_apart(self, look: Look) -> bool:
        """A caption that a case has too is a value, such as the rating `average`."""
        return all(
            self.found.keys() >= set(np.flatnonzero(cells.equals(key)).tolist())
            for cells, key in look.captions
        )

    def _ordinary(self, start: int, end: int) -> np.ndarray:
        start = max(0, start)
        return np.delete(np.arange(start, end), [r - start for r in self.found if start <= r < end])

    def _look(self, row: int) -> Look:
        return _look_of(self.columns, row, self._ordinary(row - SAMPLE, row))

    def _tolerance(self, total: np.ndarray, terms: np.ndarray | int) -> np.ndarray:
        """A spreadsheet adds the numbers before it rounds them for show."""
        return np.asarray(np.minimum(self.steps * (1 + np.sqrt(terms)) / 2, 0.02 * np.abs(total)))

    def _find_subtotals(self) -> int:
        """Section by section from the top. Returns where the sections end."""
        starts = [0]
        while (row := self._next_subtotal(starts[-1])) is not None:
            # A larger section, or all of them, may end here too.
            while (row := row + 1) < self.count and (look := self._look(row)).stands_out:
                earlier = [*starts[::-1][:MOST_SECTIONS_IN_ONE], 0]
                if not any(self._try(row, self._ordinary(start, row), look) for start in earlier):
                    break
            starts.append(row)
        return starts[-1]

    def _next_subtotal(self, start: int) -> int | None:
        rows = slice(start, min(start + LONGEST_SECTION, self.count))
        block = np.column_stack([values[rows] for values in self.numbers])
        terms = np.arange(len(block))[:, None]
        sums = np.nancumsum(block, axis=0) - np.nan_to_num(block)
        is_sum = ((np.abs(block - sums) <= self._tolerance(sums, terms)) & (block != 0)).any(axis=1)
        is_near = np.abs(block - sums / np.maximum(terms, 1)) <= self.steps
        is_mean = (is_near | np.isnan(block)).all(axis=1) & is_near.any(axis=1) & (terms[:, 0] > 1)
        tries = (np.flatnonzero(flags)[:MOST_TRIES_IN_A_SECTION] for flags in (is_sum, is_mean))
        for row in (start + np.union1d(*tries)).tolist():
            if self._try(row, np.arange(start, row), self._look(row)):
                return int(row)
        return None

    def _try(self, row: int, terms: np.ndarray, look: Look) -> bool:
        evidence = self._as_sum(row, terms, look) or self._as_statistic(row, terms, look)
        return self._note(row, evidence, look)

    def _try_as_last(self, row: int) -> None:
        look = self._look(row)
        if not (look.stands_out or self._is_extreme(row, self._ordinary(row - SAMPLE, row))):
            return
        if self._try(row, terms := self._ordinary(0, row), look):
            return
        if self.found and (evidence := self._as_sum(row, np.arange(row), look)):
            self._keep_strong()
            self._note(row, evidence, look)
        elif look.says_so and self._is_stale(row, terms, look):
            self._note(row, Evidence.FAIR, look)
        elif self._evidence(row - 1) >= Evidence.FAIR and look.stands_out:
            is_note = not self._pairs(row, terms)
            self._note(row, Evidence.FAIR if is_note else Evidence.NONE, look)

    def _try_as_first(self) -> None:
        below = np.arange(1, self.count)
        look = _look_of(self.columns, 0, below[:SAMPLE])
        if self._as_sum(0, below, look) == Evidence.STRONG:
            self._note(0, Evidence.STRONG, look)

    def _is_extreme(self, row: int, near: np.ndarray) -> bool:
        return any(abs(v[row]) > np.fmax.reduce(np.abs(v[near]), initial=0) for v in self.numbers)

    def _pairs(self, row: int, terms: np.ndarray) -> list[tuple[int, float, np.ndarray]]:
        """For each number of the row: its column, itself, and those that it may sum up."""
        pairs = [(i, v[row], v[terms]) for i, v in enumerate(self.numbers) if np.isfinite(v[row])]
        return [(index, value, above[np.isfinite(above)]) for index, value, above in pairs]

    def _as_sum(self, row: int, terms: np.ndarray, look: Look) -> Evidence:
        if not (look.stands_out or self._is_extreme(row, terms[-SAMPLE:])):
            return Evidence.NONE
        sums = large = precise = unexplained = 0
        for index, value, above in self._pairs(row, terms):
            total = above.sum()
            tolerance = self._tolerance(total, len(above))[index]
            if abs(value - total) > tolerance:
                unexplained += not any(_shows(value, f, above) for f in (np.mean, len))
            elif total:
                # More than twice the largest, so that a sweep in doubling steps is no total.
                is_large = abs(total) > 2.01 * np.abs(above).max()
                sums, large = sums + 1, large + is_large
                precise += abs(total) >= 200 * tolerance and (is_large or look.stands_out)
        if precise and len(terms) >= 3 and (look.stands_out or sums >= unexplained):
            return Evidence.STRONG if look.says_so or len(terms) >= 10 else Evidence.FAIR
        if look.says_so and large:
            return Evidence.STRONG
        if not sums or unexplained or not (look.stands_out or large > 1):
            return Evidence.NONE
        if look.says_so or (large and len(terms) >= 10):
            return Evidence.FAIR if len(terms) >= 2 else Evidence.WEAK
        return Evidence.WEAK if large or precise else Evidence.NONE

    def _as_statistic(self, row: int, terms: np.ndarray, look: Look) -> Evidence:
        """Whether the row holds one statistic of each column, such as its mean."""
        if not look.stands_out or len(terms) < 2 or not (pairs := self._pairs(row, terms)):
            return Evidence.NONE
        follows = self._evidence(row - 1) >= Evidence.FAIR and bool(look.captions)
        is_named = any(key in words.OTHER_STATISTICS for _, key in look.captions)
        statistics = _STATISTICS[: None if follows or is_named else 1 + look.says_so]
        if not any(all(_shows(v, f, above) for _, v, above in pairs) for f in statistics):
            return Evidence.NONE
        chances = [resolution(np.array([v])) / (above.std() or 1e-300) for _, v, above in pairs]
        chance = np.prod(np.minimum(chances, 1))
        if follows or chance < (0.2 if look.says_so else 2e-3):
            return Evidence.FAIR
        return Evidence.WEAK if look.says_so or is_named else Evidence.NONE

    def _is_stale(self, row: int, terms: np.ndarray, look: Look) -> bool:
        """A row called Total that counts the rows, dwarfs them, or holds nothing else."""
        if any(key == str(len(terms)) for _, key in look.captions):
            return True
        if pairs := self._pairs(row, terms):
            return all(value > 3 * above.max(initial=0) > 0 for _, value, above in pairs)
        is_bare = [" " in key for _, key in look.captions] == [False]
        return is_bare and bool(self.numbers) and len(terms) >= 5


def _shows(value: float, statistic: Statistic, above: np.ndarray) -> bool:
    """Whether `value` is that statistic, rounded for show."""
    step = resolution(np.array([value]))
    return bool(len(above) and abs(value - statistic(above)) <= 0.51 * step)
