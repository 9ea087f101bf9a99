"""The fitted part of the features: vocabulary, TF-IDF and standardisation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from transferlab.features.counts import Counts

FEWEST_ROWS_FOR_A_WORD = 2
LARGEST_STANDARD_SCORE = 10.0


@dataclass(frozen=True)
class Scaling:
    word_columns: np.ndarray
    word_weights: np.ndarray
    level_columns: np.ndarray
    means: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, counts: Counts) -> "Scaling":
        rows, vocabulary = counts.words.shape
        frequency = np.bincount(counts.words.indices, minlength=vocabulary)
        words = np.flatnonzero(frequency >= FEWEST_ROWS_FOR_A_WORD)
        weights = np.log((1 + rows) / (1 + frequency[words])) + 1
        numbers = np.ma.masked_invalid(counts.numbers)
        means, spreads = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
        # A column that is constant in training says nothing, whatever it holds later.
        spreads = np.where(spreads > 1e-12 * np.abs(means), spreads, np.inf)
        return cls(words, weights, np.unique(counts.levels.indices), means, spreads)

    def transform(self, counts: Counts) -> Any:
        """A row of features for each row: sparse if there are words or levels, else dense."""
        words = counts.words[:, self.word_columns]
        words.data = (1 + np.log(words.data)) * self.word_weights[words.indices]
        lengths = np.sqrt(words.power(2).sum(axis=1))
        words.data /= np.repeat(lengths, np.diff(words.indptr))
        levels = counts.levels[:, self.level_columns]
        scores = np.nan_to_num((counts.numbers - self.means) / self.spreads)
        scores = scores.clip(-LARGEST_STANDARD_SCORE, LARGEST_STANDARD_SCORE)
        dense = np.hstack([scores, counts.vectors])
        if not words.shape[1] and not levels.shape[1]:
            return dense
        return sparse.hstack([words, levels, sparse.csr_array(dense)], format="csr")
