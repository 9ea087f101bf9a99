"""The jobs that read a user's own folder of class folders."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Local
from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.labelled_set import sample_of_each_class
from transferlab.datasets.reading import ROW_NAMES_FILE
from transferlab.errors import TransferlabError
from transferlab.jobs import Context, Job
from transferlab.progress import logger, track
from transferlab.storage import write_json
from transferlab.studies.fewshot.originals import dataset_of
from transferlab.studies.fewshot.prepare import ReadImages

if TYPE_CHECKING:
    from PIL import Image


class ReadImageFolder(ReadImages):
    folder: Local

    def load(self, context: Context, size: int) -> ImageSet:
        from PIL import Image

        mode, square = "L" if self.colour is False else "RGB", (size, size)
        top, images, classes, places = context.files[self.folder.name], [], [], []
        for path, name, image in _Folder(self.folder, context).distinct_images():
            images.append(np.asarray(image.convert(mode).resize(square, Image.Resampling.LANCZOS)))
            classes.append(name)
            places.append(f"{self.folder.name}/{path.relative_to(top).as_posix()}")
        rows = sample_of_each_class(np.array(classes), self.per_class)
        write_json(context.output / ROW_NAMES_FILE, [places[row] for row in rows])
        return ImageSet.of(np.array(images), classes).rows(rows)


class ListImageFolder(Job[Dataset]):
    """For a backbone, which opens the files themselves."""

    stage = "data"

    folder: Local
    per_class: int | None

    def run(self, context: Context) -> Dataset:
        from transferlab.datasets.image_files import ImageFiles

        folder = _Folder(self.folder, context)
        found = [(path, name) for path, name, _ in folder.distinct_images()]
        classes = np.array([name for _, name in found])
        rows = sample_of_each_class(classes, self.per_class)
        files = ImageFiles.of([found[row][0] for row in rows], folder.white)
        return dataset_of(files, classes[rows])


class _Folder:
    def __init__(self, folder: Local, context: Context) -> None:
        from transferlab.datasets.decoding import white_level
        from transferlab.datasets.user_files.images import classes_in

        self._top = context.files[folder.name]
        if not self._top.is_dir():
            raise TransferlabError(f"{folder.name} must be a folder of class folders")
        self._class_of, notices = classes_in(self._top)
        for notice in notices:
            logger.info("%s", notice)
        self.white = white_level([self._top / path for path in self._class_of])

    def distinct_images(self) -> Iterator[tuple[Path, str, Image.Image]]:
        """A copy is left out, or it could be both a support image and a query."""
        from transferlab.datasets.decoding import open_image
        from transferlab.datasets.user_files.names import name_key

        seen = set[bytes]()
        for path in track(list(self._class_of), "images"):
            image = open_image(self._top / path, self.white)
            if (digest := sha256(image.tobytes()).digest()) not in seen:
                seen.add(digest)
                yield self._top / path, name_key(self._class_of[path]), image
        if copies := len(self._class_of) - len(seen):
            logger.info(
                "%s: %d images are copies of others, and so not used.", self._top.name, copies
            )
