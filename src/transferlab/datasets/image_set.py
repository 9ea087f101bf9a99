"""A short way to make the data set of a `few-shot` study's images."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.errors import TransferlabError

TRIALS = "trials"
"""In `fixed_rows`, any published one-shot episodes: (episodes, ways, support row and query row)."""


class ImageSet:
    @staticmethod
    def of(images: np.ndarray, classes: Sequence[str] | np.ndarray) -> Dataset:
        """Make a data set of images in many classes.

        Args:
            images: Bytes of shape (images, size, size), or (images, size, size, 3) in colour.
            classes: Each image's class name. In `greek/alpha`, what stands before the slash is the
                class's group, which `hold_out` and `within_group` go by.

        Example:
            >>> dataset = ImageSet.of(np.zeros((3, 8, 8), np.uint8), ["up", "down", "up"])
            >>> dataset.target.class_names, dataset.labels.tolist()
            (['down', 'up'], [1, 0, 1])
        """
        pixels = PixelInput(np.asarray(images))
        if len(pixels) != len(classes):
            raise TransferlabError(f"there are {len(pixels)} images but {len(classes)} classes")
        return Dataset.of(Table(len(pixels), [pixels]), [ClassTarget.of("class", classes)])
