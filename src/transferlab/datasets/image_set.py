"""What a data set in `image_sets/` gives."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from transferlab.storage import read_arrays, write_arrays


@dataclass(frozen=True)
class ImageSet:
    images: np.ndarray
    """(images, height, width) bytes, with bright ink on black."""
    labels: np.ndarray
    class_names: np.ndarray
    """Written `group/class`. A group, such as an alphabet, holds classes that look alike."""
    trials: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 2), np.int64))
    """Published one-shot episodes, if any: (episodes, ways, support image then query image)."""

    @classmethod
    def of(cls, images: np.ndarray, classes: list[str]) -> "ImageSet":
        """From each image's class name."""
        class_names, labels = np.unique(classes, return_inverse=True)
        return cls(images, labels, class_names)

    @property
    def class_groups(self) -> np.ndarray:
        return np.array([name.rpartition("/")[0] for name in self.class_names])

    def of_groups(self, groups: list[str], keep: bool = True) -> "ImageSet":
        """Only the named groups, or all but them."""
        chosen = (np.isin(self.class_groups, groups) == keep)[self.labels]
        return ImageSet.of(self.images[chosen], list(self.class_names[self.labels[chosen]]))

    def write(self, folder: Path) -> None:
        write_arrays(folder / "images.npz", **vars(self))

    @classmethod
    def read(cls, folder: Path) -> "ImageSet":
        return cls(**read_arrays(folder / "images.npz"))
