"""Texts in many classes, for episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from transferlab.datasets.labelled_set import LabelledSet
from transferlab.datasets.table import Table
from transferlab.storage import read_arrays, write_arrays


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

    def write(self, folder: Path) -> None:
        Table.of(len(self.texts), self.texts).write(folder)  # where a backbone looks for texts
        write_arrays(folder / "classes.npz", labels=self.labels, class_names=self.class_names)

    @classmethod
    def read(cls, folder: Path) -> "TextSet":
        return cls(Table.read(folder).texts, **read_arrays(folder / "classes.npz"))
