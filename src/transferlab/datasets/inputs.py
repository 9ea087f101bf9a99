"""What a model is given about each row: numbers, categories, text, vectors or an image.

`features/` has an encoder for each of these. A new kind of input subclasses `Input`, and says in
`encoded` which of them it becomes.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Self, cast

import numpy as np
from PIL.Image import Resampling, fromarray

from transferlab.array_file import ArrayFile
from transferlab.datasets.grouping import numbered
from transferlab.datasets.image_copies import Signature, image_copies
from transferlab.datasets.image_files import ImageFiles
from transferlab.errors import TransferlabError
from transferlab.progress import track

ABSENT = -1
"""The code of a category in a row whose file lacks the column. An empty cell is a level."""
EXCERPT_COLUMNS = 12
# In levels of 255. A grey image's channels may differ by this much through a scanner's tint.
FAINTEST_COLOUR = 8

Index = np.ndarray | slice
"""Numbers, masks or spans rows."""


@dataclass(frozen=True)
class Input(ABC):
    """One kind of input. A subclass says in `encoded` what a model gets of it.

    Args:
        values: One entry for each row.

    Example:
        >>> class Amount(Input):
        ...     def encoded(self):
        ...         return [NumberInput(np.log10(self.values)[:, None], ["amount"])]
        >>> Amount(np.array([10, 1000])).encoded()[0].values.ravel()
        array([1., 3.])
    """

    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, index: Index) -> Self:
        return replace(self, values=self.values[index])

    @abstractmethod
    def encoded(self) -> Sequence["Input"]:
        """The built-in inputs that stand for it in a model's features."""

    def contents(self) -> Iterable[Hashable]:
        """Each row, in a form that its exact copies share."""
        return (row.tobytes() for row in self.values)

    def copies(self) -> np.ndarray:
        """A number for each row, shared by its copies."""
        return numbered(self.contents())

    def excerpt(self, row: int) -> list[str]:
        """For a report."""
        return []


class _BuiltIn(Input):
    def encoded(self) -> Sequence[Input]:
        return [self]


@dataclass(frozen=True)
class NumberInput(_BuiltIn):
    """Columns of numbers in any units.

    Args:
        values: (rows, columns), with NaN where a value is missing.
        names: For each column, the one in the user's table that it came from. A date gives several.

    Example:
        >>> NumberInput(np.array([[54.0, 2]]), ["area", "rooms"]).excerpt(0)
        ['area=54', 'rooms=2']
    """

    names: list[str]

    def excerpt(self, row: int) -> list[str]:
        named = zip(self.names[:EXCERPT_COLUMNS], self.values[row], strict=False)
        return [f"{name}={number:g}" for name, number in named]


@dataclass(frozen=True)
class CategoryInput(_BuiltIn):
    """Columns of indices into `levels`, or `ABSENT`."""

    names: list[str]
    levels: list[str]
    """Sorted, and each written `column=value`."""

    @classmethod
    def of(cls, codes: np.ndarray, names: list[str], levels: Sequence[str]) -> "CategoryInput":
        """From codes into `levels` that may be unsorted, repeated or unused."""
        used = np.flatnonzero(np.bincount(codes.ravel("K") + 1, minlength=len(levels) + 1)[1:])
        distinct = sorted({levels[code] for code in used.tolist()})
        place = {level: index for index, level in enumerate(distinct)}
        renumbered = np.array([*(place.get(level, ABSENT) for level in levels), ABSENT], np.int32)
        return cls(renumbered[codes], names, distinct)

    def beside(self, other: "CategoryInput") -> "CategoryInput":
        shifted = np.where(other.values == ABSENT, ABSENT, other.values + len(self.levels))
        codes = np.hstack([self.values, shifted])
        return self.of(codes, self.names + other.names, self.levels + other.levels)

    def excerpt(self, row: int) -> list[str]:
        return [self.levels[code] for code in self.values[row][:EXCERPT_COLUMNS] if code != ABSENT]


@dataclass(frozen=True)
class VectorInput(_BuiltIn):
    """Columns that already share one scale, such as an embedding's."""


@dataclass(frozen=True)
class TextInput(_BuiltIn):
    values: list[str]  # type: ignore[assignment]
    name: str = ""
    """Of its column, which is its role beside other texts."""

    def rows(self, index: Index) -> Self:
        return replace(self, values=[self.values[n] for n in np.arange(len(self))[index].tolist()])

    def contents(self) -> Iterable[Hashable]:
        return (" ".join(text.casefold().split()) for text in self.values)

    def excerpt(self, row: int) -> list[str]:
        return [self.values[row][:1000]]


@dataclass(frozen=True)
class ImageInput(_BuiltIn):
    """Images of any size, which stay in their files."""

    values: ImageFiles  # type: ignore[assignment]
    known_copies: np.ndarray | None = None
    """What `copies` gave, since that decodes every image."""

    def rows(self, index: Index) -> Self:
        known = None if self.known_copies is None else self.known_copies[index]
        return replace(self, values=self.values[index], known_copies=known)

    def contents(self) -> Iterable[Hashable]:
        return (Signature.of(image).digest for image in self.values)

    def copies(self) -> np.ndarray:
        if self.known_copies is not None:
            return numbered(self.known_copies.tolist())
        return image_copies(Signature.of(self.values[n]) for n in track(range(len(self)), "images"))

    def with_copies_known(self) -> Self:
        return replace(self, known_copies=self.copies())

    def excerpt(self, row: int) -> list[str]:
        path = self.values.paths[row]
        return [path.name] if self.values.cells and isinstance(path, Path) else []

    def as_pixels(self, side: int, grey: bool) -> tuple["PixelInput", np.ndarray]:
        """The images squeezed into squares, and their `copies`. Each is decoded only once."""
        squares = np.empty((len(self), side, side, *[3] * (not grey)), np.uint8)
        signatures = []
        for row in track(range(len(self)), "images"):
            signatures.append(Signature.of(image := self.values[row]))
            image = image.convert("L") if grey else image
            squares[row] = np.asarray(image.resize((side, side), Resampling.LANCZOS))
        return PixelInput(squares), image_copies(signatures)


@dataclass(frozen=True)
class PixelInput(Input):
    """Images of one size, held as an array, for a network that is trained from scratch.

    Args:
        values: Bytes of shape (images, height, width) in grey, or (images, height, width, 3).

    Example:
        >>> grey = PixelInput(np.zeros((2, 8, 8), np.uint8))
        >>> grey.in_mode(colour=True).values.shape
        (2, 8, 8, 3)
    """

    def __post_init__(self) -> None:
        if self.values.ndim < 3 or self.values.shape[3:] not in ((), (3,)):
            raise TransferlabError(
                f"images of shape {self.values.shape} are neither grey, (images, size, size), "
                "nor in colour, (images, size, size, 3)"
            )

    @classmethod
    def on_disk(cls, images: Iterable[np.ndarray]) -> Self:
        """For more images than memory should hold. Each is read when `values` is indexed."""
        return cls(cast(np.ndarray, ArrayFile.of(images)))

    @property
    def is_colour(self) -> bool:
        return self.values.ndim == 4

    def in_mode(self, colour: bool | None) -> Self:
        """With three channels or with one; if `colour` is None, with as many as they need."""
        if colour is None:
            colour = self.is_colour and bool(np.ptp(self.values, axis=-1).max() > FAINTEST_COLOUR)
        if colour == self.is_colour:
            return self
        mode = "RGB" if colour else "L"
        return replace(self, values=np.array([fromarray(one).convert(mode) for one in self.values]))

    def contents(self) -> Iterable[Hashable]:
        return (sha256(image.tobytes()).digest() for image in self.values)

    def copies(self) -> np.ndarray:
        return image_copies(Signature.of(fromarray(one).convert("RGB")) for one in self.values)

    def encoded(self) -> Sequence[Input]:
        """A backbone reads them as it reads any images."""
        return [ImageInput(ImageFiles.of(list(self.values)))]


@dataclass(frozen=True)
class ResizedPixelInput(PixelInput):
    """Images of any shape, each resized to a square. Points in them are in their own pixels."""

    sides: np.ndarray
    """Each square's. One that is smaller than the array lies in its top left corner."""
    sizes: np.ndarray
    """Each image's own width and height."""

    def rows(self, index: Index) -> Self:
        """The array is no larger than its largest square."""
        side = self.sides[index].max(initial=0)
        values = self.values[:, :side, :side][index]
        return replace(self, values=values, sides=self.sides[index], sizes=self.sizes[index])
