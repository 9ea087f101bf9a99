"""How far apart rows are, by the features that the model goes by."""

from dataclasses import dataclass

import numpy as np

from transferlab.comparison.prepared import PreparedData
from transferlab.datasets.sampling import generator
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.featuriser import Featuriser
from transferlab.features.matrix import Matrix

# Every pair of so many rows is compared, which for long texts takes about a second.
MOST_ROWS = 1000


@dataclass(frozen=True)
class Space:
    counts: FeatureBlocks
    featuriser: Featuriser
    known: np.ndarray
    """A sample of the rows that have labels, with no repeats."""
    new: np.ndarray
    """The same of the new rows."""

    @classmethod
    def of(cls, prepared: PreparedData, features: str) -> "Space":
        fitter, examples, random = prepared.fitters[features], prepared.examples, generator("space")
        known, new = (
            distinct(prepared, random.permutation(rows))
            for rows in (np.flatnonzero(examples.has_label & fitter.usable), examples.new)
        )
        rows = np.r_[known, new]
        featuriser = Featuriser.fit(fitter.counts.rows(rows), examples.has_label[rows])
        return cls(fitter.counts, featuriser, known, new)

    def points(self, rows: np.ndarray) -> Matrix:
        return self.featuriser.transform(self.counts.rows(rows))

    def distances(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import euclidean_distances

        return np.asarray(euclidean_distances(self.points(rows), self.points(others)))


def distinct(prepared: PreparedData, rows: np.ndarray) -> np.ndarray:
    """The first of these that repeat no earlier one. Rows of one `--group` need not be repeats."""
    rows, examples = rows[: 10 * MOST_ROWS], prepared.examples
    same = examples.groups[rows] if examples.are_images else prepared.table.rows(rows).groups()
    return np.asarray(rows[np.sort(np.unique(same, return_index=True)[1])][:MOST_ROWS])
