"""What a data set in `image_sets/` gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from transferlab.datasets.labelled_set import LabelledSet, sample_of_each_class
from transferlab.errors import TransferlabError
from transferlab.storage import read_arrays, write_arrays


@dataclass(frozen=True)
class ImageSet(LabelledSet):
    unit = "images"

    images: np.ndarray
    """Bytes: (images, height, width) in grey, or (images, height, width, 3) in colour."""
    labels: np.ndarray
    class_names: np.ndarray
    trials: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 2), np.int64))
    """Published one-shot episodes, if any: (episodes, ways, support image then query image)."""

    @classmethod
    def of(cls, images: np.ndarray, classes: Sequence[str] | np.ndarray) -> "ImageSet":
        """From each image's class name."""
        images = np.asarray(images)
        if images.ndim < 3 or images.shape[3:] not in ((), (3,)):
            raise TransferlabError(
                f"images of shape {images.shape} are neither grey, (images, size, size), "
                "nor in colour, (images, size, size, 3)"
            )
        if len(images) != len(classes):
            raise TransferlabError(f"there are {len(images)} images but {len(classes)} classes")
        class_names, labels = np.unique(classes, return_inverse=True)
        return cls(images, labels, class_names)

    def contents(self) -> Iterator[bytes]:
        return (image.tobytes() for image in self.images)

    def rows(self, chosen: np.ndarray) -> "ImageSet":
        return ImageSet.of(self.images[chosen], self.classes[chosen])

    def sample(self, per_class: int | None) -> "ImageSet":
        return self.rows(sample_of_each_class(self.labels, per_class)) if per_class else self

    def of_groups(self, groups: Sequence[str], keep: bool = True) -> "ImageSet":
        """Only the named groups, or all but them."""
        return self.rows(np.flatnonzero(self.in_groups(groups) == keep))

    def write(self, folder: Path) -> None:
        write_arrays(folder / "images.npz", **vars(self))

    @classmethod
    def read(cls, folder: Path) -> "ImageSet":
        return cls(**read_arrays(folder / "images.npz"))
