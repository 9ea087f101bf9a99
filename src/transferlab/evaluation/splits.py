"""Which target rows get a label. The protocol draws these; no method does."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.sampling import stratified_order
from transferlab.errors import TransferlabError

REPEATS_PER_SEED = 1000


@dataclass(frozen=True)
class Split:
    source: np.ndarray
    labelled: np.ndarray
    test: np.ndarray

    @property
    def training(self) -> np.ndarray:
        return np.concatenate([self.source, self.labelled])


def repeat_numbers(seed: int, count: int) -> range:
    """1000 × seed + 0, 1, 2, ..., so that adding a seed renumbers nothing."""
    first = seed * max(REPEATS_PER_SEED, count)
    return range(first, first + count)


def draw_split(
    strata: np.ndarray,
    is_target: np.ndarray,
    groups: np.ndarray,
    ratio: float,
    random: np.random.Generator,
    source_rows: int | None = None,
) -> Split:
    """Label `ratio` × the source's size of the target rows, and test on the others.

    For one random stream, a larger ratio labels a superset. No repeat of a training row is tested.
    """
    source, target = np.flatnonzero(~is_target), np.flatnonzero(is_target)
    source = np.sort(source[stratified_order(strata[source], random)[:source_rows]])
    count = round(ratio * len(source))
    fewest = max(2, len(np.unique(strata[target])))
    if not fewest <= count <= 0.8 * len(target):
        raise TransferlabError(
            f"budget {ratio} of {len(source)} source rows labels {count} of the {len(target)} "
            f"target rows; it must label at least {fewest}, and leave a fifth for testing"
        )
    labelled = np.sort(target[stratified_order(strata[target], random)[:count]])
    seen = groups[np.concatenate([source, labelled])]
    return Split(source, labelled, target[~np.isin(groups[target], seen)])


def shuffle_share(labels: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """A copy in which `share` of the labels have changed places at random."""
    rows = random.permutation(len(labels))[: round(share * len(labels))]
    shuffled = labels.copy()
    shuffled[rows] = labels[random.permutation(rows)]
    return shuffled
