"""The jobs that read a set of examples. Images become arrays of the study's size and colour."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.labelled_set import LabelledSet
from transferlab.datasets.reading import DatasetModule
from transferlab.jobs import Context, Job

# In levels of 255. A grey image's channels may differ by this much through a scanner's tint.
FAINTEST_COLOUR = 8


class ReadExamples(Job[Any]):
    stage = "data"

    per_class: int | None = None

    @property
    def may_be_shown(self) -> bool:
        """Whether the report, which goes into git, may show any of the examples."""
        return False

    @abstractmethod
    def read(self, context: Context) -> LabelledSet:
        """For a job that has this one among its fields."""


class ReadImages(ReadExamples):
    size: int
    colour: bool | None = None
    """If None, the set is in colour if any of its images is."""
    normalise: bool = False

    @abstractmethod
    def load(self, context: Context, size: int) -> ImageSet: ...

    def run(self, context: Context) -> None:
        from transferlab.datasets.moments import normalise

        # A small character is enlarged, which wants finer pixels to start from.
        found = self.load(context, 2 * self.size if self.normalise else self.size)
        images = in_mode(found.images, self.colour)
        if self.normalise:
            images = np.array([normalise(image, self.size) for image in images])
        replace(found, images=images).write(context.output)

    def read(self, context: Context) -> ImageSet:
        return ImageSet.read(context.folders[self])


class ReadImageSet(ReadImages):
    dataset: DatasetModule

    @property
    def may_be_shown(self) -> bool:
        return not self.dataset.is_private and getattr(self.dataset.code, "MAY_BE_SHOWN", True)

    def load(self, context: Context, size: int) -> ImageSet:
        images: ImageSet = self.dataset.code.load(context.files, size)
        return images.sample(self.per_class)


def in_mode(images: np.ndarray, colour: bool | None) -> np.ndarray:
    """With three channels or with one; if `colour` is None, with as many as they need."""
    from PIL import Image

    if colour is None:
        colour = images.ndim == 4 and bool(np.ptp(images, axis=-1).max() > FAINTEST_COLOUR)
    if colour == (images.ndim == 4):
        return images
    return np.array([Image.fromarray(one).convert("RGB" if colour else "L") for one in images])
