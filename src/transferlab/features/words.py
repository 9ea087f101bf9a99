"""Sublinear TF-IDF over the words that training rows share."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from transferlab.parts import Part

FEWEST_ROWS_FOR_A_WORD = 2


@dataclass(frozen=True)
class Words(Part):
    tag = "words"

    names: list[str]
    """Of the counts' columns."""
    columns: np.ndarray
    """Those in use."""
    weights: np.ndarray

    @classmethod
    def fit(cls, counts: sparse.csr_array, names: list[str]) -> "Words":
        frequency = np.bincount(counts.indices, minlength=len(names))
        columns = np.flatnonzero(frequency >= FEWEST_ROWS_FOR_A_WORD)
        return cls(names, columns, np.log((1 + counts.shape[0]) / (1 + frequency[columns])) + 1)

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        words = counts[:, self.columns]
        words.data = (1 + np.log(words.data)) * self.weights[words.indices]
        lengths = np.sqrt(words.power(2).sum(axis=1))
        words.data /= np.repeat(lengths, np.diff(words.indptr))
        return words

    def portable(self) -> "Words":
        names = [self.names[column] for column in self.columns]
        return Words(names, np.arange(len(names)), self.weights)
