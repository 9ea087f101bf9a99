"""Texts in many classes, for episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.labelled_set import LabelledSet
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget


@dataclass(frozen=True)
class TextSet(LabelledSet):
    unit = "texts"

    texts: list[str]
    labels: np.ndarray
    class_names: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], classes: Sequence[str] | np.ndarray) -> "TextSet":
        class_names, labels = np.unique(classes, return_inverse=True)
        return cls(list(texts), labels, class_names)

    def contents(self) -> Iterator[bytes]:
        return (" ".join(text.casefold().split()).encode() for text in self.texts)

    def rows(self, chosen: np.ndarray) -> "TextSet":
        return TextSet.of([self.texts[row] for row in chosen], self.classes[chosen])

    def dataset(self) -> Dataset:
        table = Table.of(len(self.texts), self.texts)
        return Dataset.of(table, [ClassTarget.of("class", self.classes)])

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "TextSet":
        return cls(dataset.table.texts, dataset.labels, np.array(dataset.target.class_names))
