"""The fitted step from counts to a learner's features. Every study and saved model uses it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from transferlab.datasets.table import Table
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.kinds import Tokens
from transferlab.features.levels import Levels
from transferlab.features.matrix import Matrix, side_by_side
from transferlab.features.numbers import Numbers
from transferlab.features.words import Words
from transferlab.options import Encoding
from transferlab.parts import Part

# A text spreads its length of 1 over many words. At full size, a few other columns that say
# nothing would drown it; at this length together, they are still learnt if they say something.
LENGTH_BESIDE_TEXT = 0.3


@dataclass(frozen=True)
class Featuriser(Part):
    words: Words
    levels: Levels
    numbers: Numbers
    factor: float
    """What the scaled levels and numbers are multiplied by."""
    encoding: Encoding = "scaled"

    @classmethod
    def fit(
        cls,
        counts: FeatureBlocks,
        is_target: np.ndarray,
        encoding: Encoding = "scaled",
        labelled: int | None = None,
    ) -> "Featuriser":
        """Only the first `labelled` rows make a level or a number's range familiar."""
        words = Words.fit(counts.words, counts.word_names)
        columns = counts.categories.shape[1] + counts.numbers.shape[1]
        beside_text = columns and (len(words.columns) or counts.vectors.shape[1])
        return cls(
            words,
            Levels.fit(counts.categories[:labelled], counts.level_names, is_target[:labelled]),
            Numbers.fit(counts.numbers, is_target, labelled),
            LENGTH_BESIDE_TEXT / columns**0.5 if beside_text else 1.0,
            encoding,
        )

    def transform(self, counts: FeatureBlocks) -> Matrix:
        """Sparse if there are words, or levels that each have a column; else dense."""
        words = [self.words.weigh(counts.words)] if len(self.words.columns) else []
        if self.encoding == "raw":
            dense = [self.levels.codes(counts.categories), counts.numbers, counts.vectors]
            blocks = [np.hstack(dense), *words]
        else:
            levels = [self.levels.indicators(counts.categories)] if self.levels.width else []
            numbers = self.numbers.standardise(counts.numbers)
            blocks = [
                *words,
                *(self.factor * block for block in (*levels, numbers)),
                counts.vectors,
            ]
        blocks = [block for block in blocks if block.shape[1]]
        # If no word occurs twice, the learner still needs a column.
        return side_by_side(*blocks) if blocks else np.zeros((len(counts), 1))

    def categorical(self, counts: FeatureBlocks) -> tuple[int, ...]:
        """The features that are codes of levels."""
        return tuple(range(counts.categories.shape[1])) if self.encoding == "raw" else ()

    def portable(self) -> "Featuriser":
        """With only the words and levels in use. It then takes the counts that `count` makes."""
        return replace(self, words=self.words.portable(), levels=self.levels.portable())

    def count(self, table: Table, tokens: Tokens) -> FeatureBlocks:
        counts = FeatureBlocks.of(table, tokens, self.words.names)
        return replace(counts, categories=self.levels.find(table), level_names=self.levels.names)

    def unfamiliar(self, counts: FeatureBlocks) -> np.ndarray:
        """Rows with a number far outside the training range, or with little that is known."""
        far = self.numbers.far_out(counts.numbers)
        if len(self.words.columns):
            words: sparse.csr_array = counts.words[:, self.words.columns]
            return np.asarray(far | (np.diff(words.indptr) == 0))
        if counts.vectors.shape[1]:
            return far
        # With no text to go by, each category matters.
        known, surprising = self.levels.familiarity(counts.categories)
        return np.asarray(far | surprising | (np.isnan(counts.numbers).all(axis=1) & ~known))
