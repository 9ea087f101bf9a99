"""Images that stay in their files until each is asked for, so that any number fit in memory."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast, overload

import numpy as np
from PIL import Image

from transferlab.datasets.decoding import ImagePath, open_image

ARCHIVE = "images.zip"
THUMBNAIL_SIDE = 48


@dataclass(frozen=True)
class ImageFiles(Sequence[Image.Image]):
    paths: Sequence[ImagePath | np.ndarray]
    """An image that has no file stands here as its pixels."""
    whites: np.ndarray
    """Each one's level of white, from `white_level`."""

    @classmethod
    def of(
        cls, paths: Sequence[ImagePath | np.ndarray], white: float | np.ndarray = 0
    ) -> "ImageFiles":
        return cls(list(paths), np.zeros(len(paths)) + white)

    @classmethod
    def given(cls, images: "ImageFiles | Iterable[bytes]") -> "ImageFiles":
        """The contents of image files go, one at a time, into a temporary archive."""
        if isinstance(images, ImageFiles):
            return images
        stream = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the images)
        with zipfile.ZipFile(stream, "w") as archive:
            for row, content in enumerate(images):
                archive.writestr(zipfile.ZipInfo(f"image {row + 1}"), content)  # with a fixed date
        reader = zipfile.ZipFile(stream)
        reader.filename = ARCHIVE
        top = zipfile.Path(reader)
        return cls.of([top / name for name in reader.namelist()])

    def kept_in(self, folder: Path) -> "ImageFiles":
        """With any archive that they lie in copied to a job's folder."""
        if not (self.paths and isinstance(first := self.paths[0], zipfile.Path)):
            return self
        assert first.root.fp
        first.root.fp.seek(0)
        with (folder / ARCHIVE).open("wb") as copy:
            shutil.copyfileobj(first.root.fp, copy)
        top = zipfile.Path(folder / ARCHIVE)
        return replace(self, paths=[top / cast(zipfile.Path, path).name for path in self.paths])

    def __len__(self) -> int:
        return len(self.paths)

    @overload
    def __getitem__(self, index: int) -> Image.Image: ...

    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "ImageFiles": ...

    def __getitem__(self, index: int | slice | np.ndarray) -> "Image.Image | ImageFiles":
        """One image, decoded; or those that a slice spans, or that an array numbers or masks."""
        if isinstance(index, int | np.integer):
            if isinstance(path := self.paths[index], np.ndarray):
                return Image.fromarray(path).convert("RGB")
            return open_image(path, float(self.whites[index]))
        rows = np.arange(len(self))[index]
        return ImageFiles([self.paths[row] for row in rows.tolist()], self.whites[rows])


def thumbnail(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR))
