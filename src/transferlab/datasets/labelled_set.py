"""Examples in many classes, from which episodes are drawn."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np


class LabelledSet(ABC):
    unit: ClassVar[str]
    """What messages call its examples."""

    labels: np.ndarray
    class_names: np.ndarray
    """Written `group/class`. A group, such as an alphabet, holds classes that look alike."""

    @abstractmethod
    def contents(self) -> Iterator[bytes]:
        """Each example, in a form that its copies share."""

    @abstractmethod
    def rows(self, chosen: np.ndarray) -> "LabelledSet":
        """The examples at those positions, with only the classes that they have."""

    @property
    def class_groups(self) -> np.ndarray:
        return np.array([name.rpartition("/")[0] for name in self.class_names])

    @property
    def classes(self) -> np.ndarray:
        """Each example's class name."""
        return np.asarray(self.class_names[self.labels])

    def in_groups(self, groups: Sequence[str]) -> np.ndarray:
        return np.asarray(np.isin(self.class_groups, groups)[self.labels])


def sample_of_each_class(classes: np.ndarray, most: int | None) -> np.ndarray:
    """Positions in order. The sample is random but fixed, and a larger one holds a smaller."""
    order = np.random.default_rng(0).permutation(len(classes))
    shuffled = classes[order]
    return np.sort(np.concatenate([order[shuffled == name][:most] for name in np.unique(classes)]))
