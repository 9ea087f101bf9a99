"""The images of a `pseudo-tasks` study: a user's folders, and the squares that networks see."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL.Image import Image

from transferlab.array_file import ArrayFile
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Local
from transferlab.datasets.reading import Loader, ReadDataset
from transferlab.datasets.squares import image_at, square
from transferlab.errors import TransferlabError
from transferlab.jobs import Context, Job
from transferlab.progress import logger, track


@dataclass(frozen=True)
class PhotoFolders(Loader):
    target: Local
    """With a folder for each class."""
    unlabelled: Local | None

    @property
    def folders(self) -> list[Local]:
        return [folder for folder in (self.target, self.unlabelled) if folder]

    def load(self, files: Mapping[str, Path]) -> Dataset:
        from transferlab.datasets.user_files.images import classes_in, read_images

        target, unlabelled = files[self.target.name], self.unlabelled
        advice = ". Photos that have no class go under the data set's `unlabelled`."
        if len(set(classes_in(target, advice)[0].values())) < 2:
            raise TransferlabError(f"{self.target.name} needs the folders of two classes or more")
        others = files[unlabelled.name] if unlabelled else None
        found = read_images(target, unlabelled=others, cross_validated=False)
        for notice in found.notices:  # they name files, and so stay out of the report
            logger.info("%s", notice)
        return replace(found.for_target(found.target.name), notices=())


class ConvertImages(Job[ArrayFile]):
    """Makes an array of each image, one at a time. Nothing is fitted, so all splits share them."""

    stage = "features"

    data: ReadDataset
    folders: Sequence[Local]
    """Those that the images lie in."""

    @abstractmethod
    def converter(self) -> Callable[[Image], np.ndarray]: ...

    def run(self, context: Context) -> ArrayFile:
        dataset, convert = context.result(self.data), self.converter()

        def converted(row: int) -> np.ndarray:
            image = image_at(dataset.table, row)
            try:
                return convert(image)
            except TransferlabError as error:
                raise TransferlabError(f"{error}, for {dataset.places[row]}") from error

        return ArrayFile.of(map(converted, track(range(len(dataset)), "images")))


class ResizeImages(ConvertImages):
    side: int
    colour: bool

    def converter(self) -> Callable[[Image], np.ndarray]:
        return lambda image: square(image, self.side, self.colour)
