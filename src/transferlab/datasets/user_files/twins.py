"""Record linkage: the rows of two files that agree as far as both files can show.

Twins agree in every column that both files fill in, and numbers do so but for rounding. In a coarse
table different cases agree too, so twins count only if chance would give far fewer.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from transferlab.datasets.inputs import ABSENT

SAMPLE = 3000
# Beyond so many significant digits, two programs may write one number differently.
MOST_DIGITS = 6
MOST_TWINS, TIMES_CHANCE = 3, 3
HALF_A_STEP = 0.5001
_MISSING = -1e12
_NO_PAIRS = np.empty((2, 0), int)


@dataclass(frozen=True)
class RowSet:
    """Some rows of a table."""

    codes: Sequence[np.ndarray]
    numbers: Sequence[np.ndarray]
    """Both hold whole columns."""
    rows: np.ndarray

    @cached_property
    def sample(self) -> np.ndarray:
        count = min(SAMPLE, len(self.rows))
        return np.random.default_rng(0).choice(self.rows, count, replace=False)

    @cached_property
    def precision(self) -> np.ndarray:
        """For each column of numbers, what `_places` gives."""
        return np.array([_places(column[self.sample]) for column in self.numbers]).reshape(-1, 2)

    @property
    def steps(self) -> np.ndarray:
        """What each column of numbers may have been rounded to."""
        return np.asarray(self.precision.max(axis=1))

    def hashes(self, rows: np.ndarray) -> np.ndarray:
        """Of the codes, as numbers that are either equal or far apart."""
        parts = [np.zeros(len(rows)), *(column[rows] for column in self.codes)]
        return np.asarray(_hashes(parts) >> np.uint64(13), float)

    def points(self, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Twins are within half a unit of each other on every axis."""
        scaled = (_in_steps(one[rows], step) for one, step in zip(self.numbers, steps, strict=True))
        return np.column_stack([self.hashes(rows), *scaled])


def find_twins(
    codes: Sequence[np.ndarray],
    numbers: Sequence[np.ndarray],
    rows: np.ndarray,
    others: np.ndarray,
    have_equals: bool,
) -> np.ndarray:
    """Pairs of shape (2, pairs). `have_equals` says that the caller links equal rows by itself."""
    shared = [
        [column for column in columns if _varies(column, rows) and _varies(column, others)]
        for columns in (codes, numbers)
    ]
    if not any(shared):
        return _NO_PAIRS
    first, found = RowSet(shared[0], shared[1], rows), [_NO_PAIRS]
    is_whole = sum(map(len, shared)) == len(codes) + len(numbers)
    for second in _by_precision(replace(first, rows=others)):
        if not (have_equals and is_whole and _written_alike(first, second)):
            found.append(_twins(*sorted((first, second), key=lambda part: len(part.rows))))
    return np.hstack(found)


def chances(first: RowSet, second: RowSet, steps: np.ndarray) -> np.ndarray:
    """For each column of numbers and then of codes, how often two different cases agree in it."""
    random, found = np.random.default_rng(0), []
    ours, theirs = (random.choice(part.rows, SAMPLE) for part in (first, second))
    for column, step in zip(first.numbers, steps, strict=True):
        own, other = (_in_steps(column[rows], step) for rows in (ours, theirs))
        share = max(np.mean(np.abs(own - other) < HALF_A_STEP), 1 / SAMPLE)
        # Among many values the copies themselves may be most of that share, so go by the spread.
        present = own[own > _MISSING]
        spread = np.ptp(np.quantile(present, [0.25, 0.75])) if share < 0.1 and len(present) else 0
        found.append(min(share, 0.4 / spread) if spread else share)
    for column in first.codes:  # counted in full, since a sample cannot show how rare a text is
        own, other = (column[part.rows] - ABSENT for part in (first, second))
        counts = np.bincount(other, minlength=own.max() + 1)
        found.append((counts[own].mean() - (first is second)) / len(other))  # not with itself
    return np.array(found)


def grouping(parts: Iterable[np.ndarray]) -> np.ndarray:
    """For each row, the first that agrees with it in every part."""
    _, first, inverse = np.unique(_hashes(parts), return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def _twins(few: RowSet, many: RowSet) -> np.ndarray:
    steps = np.maximum(few.steps, many.steps)
    own, shares = few.points(few.rows, steps), chances(few, many, steps)
    rows = many.rows
    if few.numbers:  # the column that tells most spares nearly all rows the search
        best = int(shares[: len(steps)].argmin())
        known = np.sort(own[:, 1 + best])
        values = _in_steps(many.numbers[best][rows], steps[best])
        above = known[np.searchsorted(known, values - HALF_A_STEP).clip(max=len(known) - 1)]
        rows = rows[np.abs(above - values) < HALF_A_STEP]
    rows = rows[np.isin(many.hashes(rows), own[:, 0])]
    if not len(rows):
        return _NO_PAIRS
    from scipy.spatial import KDTree
    from scipy.special import pdtrc

    def share_within(part: RowSet) -> float:
        """Columns are seldom independent. Two such pairs may be a file's own near copies."""
        tree = KDTree(part.points(part.sample, steps))
        pairs = tree.count_neighbors(tree, HALF_A_STEP, np.inf) - tree.n
        return float(max(pairs - 4, 0) / tree.n**2)

    found = KDTree(own).query(many.points(rows, steps), MOST_TWINS + 1, 0, np.inf, HALF_A_STEP)[1]
    is_twin = (found < len(own)) & (found[:, -1:] == len(own))
    if not (count := is_twin.sum()):
        return _NO_PAIRS
    share = max(np.prod(shares), share_within(few), share_within(many))
    expected = share * len(few.rows) * len(many.rows)
    if count < TIMES_CHANCE * expected or pdtrc(count - 1, expected) > 1e-3:
        return _NO_PAIRS
    return np.array([rows[np.nonzero(is_twin)[0]], few.rows[found[is_twin]]])


def _by_precision(part: RowSet) -> Iterator[RowSet]:
    """All of it, and then its rows with ever fewer decimals: a file may join several exports."""
    yield part
    for decimals in range(MOST_DIGITS - 1, -1, -1):
        rows = part.rows
        for index in np.argsort(part.steps)[: (part.steps < 0.5 * 10.0**-decimals).sum()]:
            values = part.numbers[index][rows]
            rows = rows[~(np.abs(values - values.round(decimals)) > 0)]
        if not len(rows):
            return
        if len(rows) < len(part.rows):
            yield (part := replace(part, rows=rows))


def _written_alike(first: RowSet, second: RowSet) -> bool:
    """If so, only equal numbers agree."""
    written = first.precision[:, 0]
    return np.array_equal(written, first.steps) and np.array_equal(written, second.steps)


def _places(values: np.ndarray) -> tuple[float, float]:
    """Of the last digit that is written, and of the last that can be relied on.

    They are those of the largest value, which rounding to significant digits moves furthest.
    """
    if not len(values := np.abs(values[np.abs(values) > 0])):
        return 1.0, 0.0
    sizes = 10 ** np.floor(np.log10(values))
    places = 10.0 ** -np.arange(MOST_DIGITS)
    counts = values / sizes / places[:, None]
    fits = (np.abs(counts - counts.round()) < 1e-7).all(axis=1)
    return sizes.max() * places[fits.argmax()] * fits.any(), sizes.max() * places[-1]


def _in_steps(values: np.ndarray, step: float) -> np.ndarray:
    return np.where(np.isnan(values), _MISSING, values / step)


def _varies(column: np.ndarray, rows: np.ndarray) -> bool:
    samples = (np.nan_to_num(column[some], nan=np.inf) for some in (rows[:SAMPLE], rows))
    return any((values != values[0]).any() for values in samples)


def _hashes(parts: Iterable[np.ndarray]) -> np.ndarray:
    """64 bits for each row."""
    hashes = np.zeros(1, np.uint64)
    for part in parts:
        hashes = hashes + np.where(np.isnan(part), np.inf, part).astype(float).view(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # as SplitMix64 mixes
            hashes = (hashes ^ (hashes >> np.uint64(31))) * np.uint64(factor)
    return hashes
