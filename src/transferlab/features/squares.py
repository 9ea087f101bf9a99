"""A table's images squeezed into small squares, for a network that is trained from scratch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL.Image import Resampling

from transferlab.array_file import ArrayFile
from transferlab.datasets.inputs import ImageInput, Input
from transferlab.datasets.table import Table
from transferlab.progress import track

SIDE = 48


@dataclass(frozen=True)
class Squares(Input):
    """`values` number its rows in a file, so that memory does not grow with the images."""

    file: ArrayFile
    """Bytes (rows, side, side, channels), with three channels for each column of images."""

    @classmethod
    def of(cls, table: Table) -> Self:
        columns = [one.values for one in table.of_kind(ImageInput)]

        def square(row: int) -> np.ndarray:
            images = (files[row].resize((SIDE, SIDE), Resampling.LANCZOS) for files in columns)
            return np.dstack(list(map(np.asarray, images)))

        squares = map(square, track(range(len(table)), "images"))
        return cls(np.arange(len(table)), ArrayFile.of(squares))

    @property
    def pixels(self) -> np.ndarray:
        return self.file[self.values]

    def encoded(self) -> Sequence[Input]:
        return []
