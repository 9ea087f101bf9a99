"""A table with its text as sparse counts.

Counting learns nothing. Whatever must be fitted, the choice of vocabulary included, is in
`featuriser`, which sees training rows only.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from transferlab.datasets.table import Table
from transferlab.features.kinds import FEATURES, Tokens
from transferlab.features.raw_inputs import RawInputs
from transferlab.features.tokens import count_tokens
from transferlab.storage import read_arrays, read_json, write_json


@dataclass(frozen=True)
class FeatureBlocks:
    words: sparse.csr_array
    categories: np.ndarray
    numbers: np.ndarray
    vectors: np.ndarray
    word_names: list[str]
    level_names: list[str]
    originals: RawInputs | None = None
    """If a backbone made the vectors, what it made them of. They are not written."""

    @classmethod
    def of(
        cls, table: Table, tokens: Tokens = "words", word_names: list[str] | None = None
    ) -> "FeatureBlocks":
        """Count the given words, or else all that occur."""
        words, word_names = count_tokens(table.texts, tokens, word_names)
        arrays = table.categories, table.numbers, table.vectors
        return cls(words, *arrays, word_names, table.level_names)

    @classmethod
    def of_kind(cls, table: Table, features: str, vectors: np.ndarray | None) -> "FeatureBlocks":
        table = table if vectors is None else replace(table, vectors=vectors.astype(float))
        return cls.of(table, FEATURES[features].tokens)

    def __len__(self) -> int:
        return len(self.numbers)

    def rows(self, index: np.ndarray) -> "FeatureBlocks":
        return replace(
            self,
            words=self.words[index],
            categories=self.categories[index],
            numbers=self.numbers[index],
            vectors=self.vectors[index],
            originals=None if self.originals is None else self.originals.rows(index),
        )

    def write(self, folder: Path) -> None:
        names = {"word_names": self.word_names, "level_names": self.level_names}
        write_json(folder / "names.json", names)
        # Every job of a study reads these, and compressing would cost more than the fitting.
        sparse.save_npz(folder / "words.npz", self.words, compressed=False)
        arrays = {"categories": self.categories, "numbers": self.numbers, "vectors": self.vectors}
        np.savez(folder / "dense.npz", allow_pickle=False, **arrays)

    @classmethod
    def read(cls, folder: Path) -> "FeatureBlocks":
        dense, names = read_arrays(folder / "dense.npz"), read_json(folder / "names.json")
        return cls(sparse.load_npz(folder / "words.npz"), originals=None, **dense, **names)
