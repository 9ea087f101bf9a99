"""Active learning: the rows most worth labelling, typical ones first and uncertain ones later."""

from dataclasses import dataclass

import numpy as np

from transferlab.comparison.preparation import Prepared
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.featuriser import Featuriser
from transferlab.features.matrix import Matrix

FEWEST, FOR_EACH_CLASS, MOST = 30, 3, 200
# Every pair of so many rows is compared, which for long texts takes about a second.
MOST_ROWS = 1000


@dataclass(frozen=True)
class FeatureSpace:
    """How far apart rows are, by the features that the model goes by."""

    blocks: FeatureBlocks
    featuriser: Featuriser
    known: np.ndarray
    """A sample of the rows that have labels, with no repeats."""
    new: np.ndarray
    """The same of the new rows."""

    @classmethod
    def of(cls, prepared: Prepared, features: str) -> "FeatureSpace":
        own, dataset, random = prepared.features[features], prepared.dataset, generator("space")
        known, new = (
            distinct(dataset, random.permutation(rows))
            for rows in (np.flatnonzero(dataset.has_label & own.usable), dataset.to_predict)
        )
        rows = np.r_[known, new]
        featuriser = Featuriser.fit(own.blocks.rows(rows), dataset.has_label[rows])
        return cls(own.blocks, featuriser, known, new)

    def points(self, rows: np.ndarray) -> Matrix:
        return self.featuriser.transform(self.blocks.rows(rows))

    def distances(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import euclidean_distances

        return np.asarray(euclidean_distances(self.points(rows), self.points(others)))


def distinct(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """The first of these that repeat no earlier one. Rows of one `--group` need not be repeats."""
    rows = rows[: 10 * MOST_ROWS]
    same = dataset.table.rows(rows).copies()
    return np.asarray(rows[np.sort(np.unique(same, return_index=True)[1])][:MOST_ROWS])


def label_first(dataset: Dataset, space: FeatureSpace, predictions: np.ndarray) -> np.ndarray:
    """`predictions` are the model's for the new rows. Any start of the list is a good choice."""
    random = generator("label first")
    rows = dataset.to_predict
    # The first labels are worth most on typical rows (Hacohen et al. 2022), and can judge a model.
    if dataset.target.is_categorical and len(dataset.labelled) >= 2 * FEWEST:
        second, first = np.partition(predictions, -2, axis=1)[:, -2:].T
        uncertainty = 1 - (first - second) + 1e-9
    else:
        uncertainty = np.ones(len(rows))
    # Of very many rows, the uncertain ones are the likelier to be looked at.
    order = rows[np.argsort(random.exponential(size=len(rows)) / uncertainty, kind="stable")]
    labelled = dataset.labelled[:MOST_ROWS]
    looked_at = np.setdiff1d(distinct(dataset, np.r_[labelled[: MOST_ROWS // 2], order]), labelled)
    if not len(looked_at):
        return looked_at
    uncertainty = uncertainty[looked_at - rows[0]]
    if (
        not dataset.target.is_categorical
    ):  # a number is the less certain, the further off any label is
        uncertainty = space.distances(looked_at, space.known).min(axis=1) + 1e-9
    distances = space.distances(looked_at, looked_at)
    gaps = np.full(len(looked_at), distances.max() + 1e-9)
    if len(labelled):
        gaps = np.minimum(gaps, space.distances(looked_at, labelled).min(axis=1))
    count = np.clip(FOR_EACH_CLASS * len(dataset.target.class_names or ()), FEWEST, MOST)
    return np.asarray(looked_at[spread_out(distances, gaps, uncertainty, int(count))])


def spread_out(
    distances: np.ndarray, gaps: np.ndarray, uncertainty: np.ndarray, count: int
) -> list[int]:
    """Takes in turn the uncertain row whose label would lie nearest to most other uncertain rows.

    `gaps` are the rows' distances from a label. A lone oddity speaks for no other row, and a row
    beside a chosen one adds nothing, so neither comes early.
    """
    chosen: list[int] = []
    for _ in range(min(count, len(gaps))):
        worth = uncertainty * ((gaps - distances).clip(0) @ uncertainty)
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        gaps = np.minimum(gaps, distances[chosen[-1]])
    return chosen
