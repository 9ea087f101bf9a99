"""The fitted features of a user's table, in a form that can be saved with a model."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from transferlab.datasets.table import ABSENT, Table
from transferlab.features.counts import Counts
from transferlab.features.scaling import Scaling
from transferlab.storage import read_arrays, read_json, write_arrays, write_json

# A text spreads its length of 1 over many words. At full size, a few other columns that say
# nothing would drown it; at this length together, they are still learnt if they say something.
LENGTH_BESIDE_TEXT = 0.3
# In standard deviations beyond the range seen in training.
FAR_OUT = 3.0


@dataclass(frozen=True)
class Featuriser:
    scaling: Scaling
    factors: np.ndarray
    ranges: np.ndarray
    """(2, numbers): the least and the greatest value in training."""
    word_names: list[str]
    level_names: list[str]

    @classmethod
    def fit(cls, counts: Counts) -> "Featuriser":
        scaling = Scaling.fit(counts)
        words, vectors = len(scaling.word_columns), counts.vectors.shape[1]
        columns = counts.levels.nnz / counts.levels.shape[0] + counts.numbers.shape[1]
        factor = LENGTH_BESIDE_TEXT / columns**0.5 if columns and (words or vectors) else 1.0
        others = len(scaling.level_columns) + len(scaling.means)
        factors = np.repeat([1.0, factor, 1.0], [words, others, vectors])
        ranges = np.array([np.fmin.reduce(counts.numbers), np.fmax.reduce(counts.numbers)])
        return cls(scaling, factors, ranges, counts.word_names, counts.level_names)

    def transform(self, counts: Counts) -> Any:
        features = self.scaling.transform(counts)
        if not features.shape[1]:  # no word occurs twice; the learner still needs a column
            return np.zeros((features.shape[0], 1))
        if sparse.issparse(features):
            features.data *= self.factors[features.indices]
            return features
        return features * self.factors

    def count(self, table: Table) -> Counts:
        """A spreadsheet or a data frame turns the code 01 into 1, so either finds the other."""
        known = {_unpadded(name): name for name in self.level_names}
        known |= {name: name for name in self.level_names}
        levels = [
            known.get(level) or known.get(_unpadded(level), level) for level in table.level_names
        ]
        return Counts.of(replace(table, level_names=levels), self.word_names, self.level_names)

    def unfamiliar(self, table: Table, counts: Counts) -> np.ndarray:
        """Rows with a number far outside the training range, or with little that is known."""
        scaling = self.scaling
        beyond = np.maximum(self.ranges[0] - counts.numbers, counts.numbers - self.ranges[1])
        far = (beyond > FAR_OUT * scaling.spreads).any(axis=1)
        if len(scaling.word_columns):
            return np.asarray(far | (counts.words[:, scaling.word_columns].sum(axis=1) == 0))
        if counts.vectors.shape[1]:
            return np.asarray(far)
        # With no text to go by, each category matters.
        levels = counts.levels[:, scaling.level_columns].sum(axis=1)
        new_level = levels < (table.categories != ABSENT).sum(axis=1)
        return np.asarray(far | new_level | (np.isnan(counts.numbers).all(axis=1) & (levels == 0)))

    def write(self, folder: Path) -> None:
        """Keeps only the words and levels that are in use."""
        words, levels = self.scaling.word_columns, self.scaling.level_columns
        names = {
            "word_names": [self.word_names[column] for column in words],
            "level_names": [self.level_names[column] for column in levels],
        }
        write_json(folder / "vocabulary.json", names)
        kept = replace(
            self.scaling, word_columns=np.arange(len(words)), level_columns=np.arange(len(levels))
        )
        write_arrays(folder / "scaling.npz", factors=self.factors, ranges=self.ranges, **vars(kept))

    @classmethod
    def read(cls, folder: Path) -> "Featuriser":
        arrays = read_arrays(folder / "scaling.npz")
        factors, ranges = arrays.pop("factors"), arrays.pop("ranges")
        return cls(Scaling(**arrays), factors, ranges, **read_json(folder / "vocabulary.json"))


def _unpadded(level: str) -> str:
    return re.sub(r"=0+(?=\d+$)", "=", level)
