"""Images that stay in their files until each is asked for, so that any number fit in memory."""

import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import overload

import numpy as np
from PIL import Image

from transferlab.datasets.decoding import File, open_image
from transferlab.storage import read_json, write_json

INDEX, ARCHIVE = "images.json", "images.zip"


@dataclass(frozen=True)
class ImageFiles(Sequence[Image.Image]):
    paths: Sequence[File]
    whites: np.ndarray
    """Each one's level of white, from `white_level`."""

    @classmethod
    def of(cls, paths: Sequence[File], white: float | np.ndarray = 0) -> "ImageFiles":
        return cls(list(paths), np.zeros(len(paths)) + white)

    def __len__(self) -> int:
        return len(self.paths)

    @overload
    def __getitem__(self, index: int) -> Image.Image: ...

    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "ImageFiles": ...

    def __getitem__(self, index: int | slice | np.ndarray) -> "Image.Image | ImageFiles":
        """One image, decoded; or those that a slice spans, or that an array numbers or masks."""
        if isinstance(index, int | np.integer):
            return open_image(self.paths[index], float(self.whites[index]))
        rows = np.arange(len(self))[index]
        return ImageFiles([self.paths[row] for row in rows.tolist()], self.whites[rows])

    @classmethod
    def read(cls, folder: Path, files: Mapping[str, Path]) -> "ImageFiles":
        """Those that `store_images` left in `folder`. `files` has the folders that it refers to."""
        if (folder / ARCHIVE).exists():
            archive = zipfile.Path(folder / ARCHIVE)
            return cls.of([archive / name for name in archive.root.namelist()])
        index = read_json(folder / INDEX)
        return cls.of(
            [files[top] / rest for top, rest in index["paths"]], np.array(index["whites"])
        )


def store_images(
    images: ImageFiles | Iterable[bytes], folder: Path, files: Mapping[str, Path]
) -> None:
    """The contents of image files are kept. Files that lie among `files` are only referred to."""
    if isinstance(images, ImageFiles):
        places = [_place(Path(str(path)), files) for path in images.paths]
        write_json(folder / INDEX, {"paths": places, "whites": images.whites.tolist()})
        return
    with zipfile.ZipFile(folder / ARCHIVE, "w") as archive:
        for row, content in enumerate(images):
            archive.writestr(zipfile.ZipInfo(f"image {row + 1}"), content)  # with a fixed date


def has_images(folder: Path) -> bool:
    return (folder / ARCHIVE).exists() or (folder / INDEX).exists()


def _place(path: Path, files: Mapping[str, Path]) -> tuple[str, str]:
    """It still holds when the study folder has moved."""
    for name, top in files.items():
        if path.is_relative_to(top):
            return name, path.relative_to(top).as_posix()
    raise ValueError(f"{path} lies in none of the data set's FILES")
