"""How the new rows differ from the source. None of this needs their labels."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from transferlab.comparison.explaining import MOST_SOURCE_ROWS, Shift, column_shifts
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.unlabelled.space import Space
from transferlab.datasets.sampling import generator
from transferlab.features.tokens import count_tokens
from transferlab.methods.distance import proxy_a_distance

FEWEST_ROWS, MOST_COLUMNS, MOST_WORDS, MOST_UNLIKE_ROWS = 10, 15, 10, 20
# A word must be so many times as common on one side, by so many standard errors.
LEAST_RATIO, LEAST_SURPRISE = 2, 4
# A row is unlike the source if it is further from it than all but this share of its own rows are.
FAR_SHARE = 0.01


@dataclass(frozen=True)
class ClassShare:
    name: str
    source: float
    estimates: list[float]
    """In the new data: if each class looks there as it does in the source; and if the label
    follows from a row there as it does in the source."""
    predicted: float


@dataclass(frozen=True)
class DomainShift:
    told_apart: float | None
    """A classifier's held-out accuracy at naming a row's domain. None with too few rows."""
    could_be_chance: bool
    columns: list[Shift]
    """Those that differ by more than chance, the most different first."""
    commoner_words: list[str]
    rarer_words: list[str]
    class_shares: list[ClassShare]
    unlike_share: float
    unlike_rows: list[int | str]
    """The furthest from the source, each by its row number or its path."""


def describe_shift(
    prepared: PreparedData, space: Space, dates: Collection[str], class_shares: list[ClassShare]
) -> DomainShift:
    examples = prepared.examples
    rows, fewer = np.r_[space.known, space.new], min(len(space.known), len(space.new))
    told_apart = None
    if fewer >= FEWEST_ROWS:
        sides = space.points(rows), examples.is_target[rows], examples.groups[rows]
        if len(np.unique(sides[2])) >= FEWEST_ROWS:
            told_apart = 0.5 + proxy_a_distance(*sides, generator("distance")) / 4
    sizes = np.array([min(len(examples.source), MOST_SOURCE_ROWS), examples.new_count])
    # Kolmogorov and Smirnov's bound at the 0.1% level, since there may be many columns.
    least = max(0.1, 1.95 * (1 / sizes).sum() ** 0.5)
    unlike = _unlike_rows(space)
    return DomainShift(
        told_apart,
        told_apart is None or told_apart < 0.5 + max(0.05, (2 * fewer) ** -0.5),
        [shift for shift in column_shifts(prepared, dates) if shift.size > least][:MOST_COLUMNS],
        *_words(prepared, space),
        class_shares,
        len(unlike) / len(space.new),
        list(map(examples.number_or_path, unlike[:MOST_UNLIKE_ROWS].tolist())),
    )


def _words(prepared: PreparedData, space: Space) -> tuple[list[str], list[str]]:
    """Those that more of the new texts have, and those that fewer have; the most telling first."""
    texts = [prepared.table.texts[row] for row in np.r_[space.known, space.new]]
    counts, names = count_tokens(texts, "words")
    old, new = (
        np.bincount(part.indices, minlength=len(names))
        for part in (counts[: len(space.known)], counts[len(space.known) :])
    )
    if not (old.any() and new.any()):
        return [], []
    # Against all the words on each side, or longer texts would have more of every word.
    expected, total = new.sum() / (old.sum() + new.sum()), old + new
    surprise = (new - expected * total) / np.sqrt(expected * (1 - expected) * total)
    ratio = (new + 0.5) / (old + 0.5) * old.sum() / new.sum()

    def leading(sign: int) -> list[str]:
        order = np.argsort(-sign * surprise, kind="stable")
        differs = (sign * surprise > LEAST_SURPRISE) & (ratio**sign > LEAST_RATIO)
        return [names[word] for word in order[differs[order]][:MOST_WORDS]]

    return leading(1), leading(-1)


def _unlike_rows(space: Space) -> np.ndarray:
    within = space.distances(space.known, space.known)
    np.fill_diagonal(within, np.inf)
    usual = np.quantile(within.min(axis=1), 1 - FAR_SHARE, method="higher")
    nearest = space.distances(space.new, space.known).min(axis=1)
    order = np.argsort(-nearest, kind="stable")
    return np.asarray(space.new[order[nearest[order] > usual * (1 + 1e-6)]])
