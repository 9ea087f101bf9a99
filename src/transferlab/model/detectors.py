"""Out-of-distribution detectors: they mark inputs that are unlike the training rows."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.inputs import ImageInput
from transferlab.features.kinds import Vectors
from transferlab.features.words import count_tokens
from transferlab.model.readers import Cases
from transferlab.parts import Part


@dataclass(frozen=True)
class VocabularyDetector(Part):
    """Tells a text with none of these words, which characters or an embedding would not."""

    tag = "vocabulary-detector"

    words: list[str]

    def unfamiliar(self, cases: Cases) -> np.ndarray:
        return np.asarray(
            np.diff(count_tokens(cases.table.texts, "words", self.words)[0].indptr) == 0
        )


@dataclass(frozen=True)
class PrototypeDetector(Part):
    """Tells an image that is like none of the classes."""

    tag = "prototype-detector"

    vectors: Vectors
    prototypes: np.ndarray
    least_similarity: float

    @classmethod
    def fit(cls, kind: Vectors, vectors: np.ndarray, labels: np.ndarray) -> "PrototypeDetector":
        """An image's similarity to the other classes shows what an unknown class would score."""
        own = np.eye(labels.max() + 1, dtype=bool)[labels]
        sums = own.T @ vectors
        prototypes = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        not_alone = own.sum(axis=0)[labels] > 1
        rest = (sums[labels] - vectors)[not_alone]
        cosines = (rest * vectors[not_alone]).sum(axis=1) / np.linalg.norm(rest, axis=1)
        alike = np.quantile(cosines, 0.05)
        unlike = np.quantile(np.where(own, -1, vectors @ prototypes.T).max(axis=1), 0.95)
        return cls(kind, prototypes, float(min(alike, (alike + unlike) / 2)))

    def unfamiliar(self, cases: Cases) -> np.ndarray:
        similarities = cases.vectors(self.vectors) @ self.prototypes.T
        return np.asarray(similarities.max(axis=1) < self.least_similarity)


@dataclass(frozen=True)
class MissingImageDetector(Part):
    """Tells a table's row that lacks an image."""

    tag = "missing-image-detector"

    def unfamiliar(self, cases: Cases) -> np.ndarray:
        columns = [one.values.is_present for one in cases.table.of_kind(ImageInput)]
        return np.asarray(~np.all(columns, axis=0))


Detector = VocabularyDetector | PrototypeDetector | MissingImageDetector
