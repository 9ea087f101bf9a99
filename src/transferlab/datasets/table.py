"""A data set's inputs, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from transferlab.datasets.grouping import numbered
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.inputs import (
    ABSENT,
    CategoryInput,
    ImageInput,
    Index,
    Input,
    NumberInput,
    PixelInput,
    TextInput,
    VectorInput,
)
from transferlab.errors import TransferlabError

EXCERPT_LENGTH = 160
Kind = TypeVar("Kind", bound=Input)


@dataclass(frozen=True)
class Table:
    """Its properties join all the inputs of one kind, and are empty if there is none."""

    count: int
    inputs: Sequence[Input] = ()

    def __post_init__(self) -> None:
        for one in self.inputs:
            if len(one) != self.count:
                kind = type(one).__name__
                raise TransferlabError(f"a table has {self.count} rows, but its {kind} {len(one)}")

    @classmethod
    def of(
        cls,
        rows: int,
        texts: Sequence[str] | None = None,
        categories: Mapping[str, Sequence[str]] | None = None,
        numbers: np.ndarray | None = None,
        vectors: np.ndarray | None = None,
    ) -> "Table":
        """Make a table from plain values.

        Args:
            rows: The number of rows.
            texts: A text for each row.
            categories: For each column's name, its value in each row.
            numbers: An array (rows, columns) in any units, with NaN for a missing value.
            vectors: An array (rows, columns) whose columns share one scale, such as embeddings.

        Example:
            >>> table = Table.of(2, categories={"town": ["Oslo", "Lyon"]}, numbers=np.eye(2))
            >>> table.excerpt(1)
            'town=Lyon 0=0 1=1'
        """
        inputs: list[Input] = [TextInput(list(texts))] if texts else []
        if categories:
            levels = [f"{name}={value}" for name, values in categories.items() for value in values]
            codes = np.arange(len(levels)).reshape(len(categories), -1).T
            inputs.append(CategoryInput.of(codes, list(categories), levels))
        if numbers is not None:
            inputs.append(NumberInput(numbers, list(map(str, range(numbers.shape[1])))))
        return cls(rows, inputs if vectors is None else [*inputs, VectorInput(vectors)])

    def __len__(self) -> int:
        return self.count

    def rows(self, index: Index) -> "Table":
        count = len(
            range(self.count)[index] if isinstance(index, slice) else np.arange(self.count)[index]
        )
        return Table(count, [one.rows(index) for one in self.inputs])

    def beside(self, *inputs: Input) -> "Table":
        return replace(self, inputs=[*self.inputs, *inputs])

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [one for one in self._encoded if isinstance(one, kind)]

    @cached_property
    def _encoded(self) -> list[Input]:
        return [part for one in self.inputs for part in one.encoded()]

    @cached_property
    def texts(self) -> list[str]:
        columns = [one.values for one in self.of_kind(TextInput)] or [[""] * self.count]
        if len(columns) == 1:
            return columns[0]
        return [" ".join(row).strip() for row in zip(*columns, strict=True)]

    @property
    def texts_by_role(self) -> dict[str, list[str]]:
        """Each named column of text by itself, if there are several. `texts` joins them."""
        named = {one.name: one.values for one in self.of_kind(TextInput) if one.name}
        return named if len(named) > 1 else {}

    @property
    def has_text(self) -> bool:
        return any(any(one.values) for one in self.of_kind(TextInput))

    @property
    def images(self) -> ImageFiles | None:
        """Of several columns, the first."""
        return next((one.values for one in self.of_kind(ImageInput)), None)

    @property
    def has_only_images(self) -> bool:
        columns = self.number_names or self.category_names or self.vectors.shape[1]
        return self.images is not None and not (columns or self.has_text)

    def without_images(self) -> "Table":
        return Table(self.count, [one for one in self._encoded if not isinstance(one, ImageInput)])

    @property
    def pixels(self) -> PixelInput:
        """Its images as one array, in a table that holds them so."""
        for one in self.inputs:
            if isinstance(one, PixelInput):
                return one
        raise TransferlabError("this needs images as an array of pixels, and the data has none")

    @property
    def raw(self) -> Sequence[Any]:
        """What a backbone reads: the images, or else the texts."""
        return self.texts if self.images is None else self.images

    @cached_property
    def numbers(self) -> np.ndarray:
        return self._side_by_side(self.of_kind(NumberInput))

    @property
    def number_names(self) -> list[str]:
        return [name for one in self.of_kind(NumberInput) for name in one.names]

    @cached_property
    def vectors(self) -> np.ndarray:
        return self._side_by_side(self.of_kind(VectorInput))

    @cached_property
    def _categories(self) -> CategoryInput:
        none = CategoryInput(np.empty((self.count, 0), np.int32), [], [])
        return reduce(CategoryInput.beside, self.of_kind(CategoryInput) or [none])

    @property
    def categories(self) -> np.ndarray:
        return self._categories.values

    @property
    def category_names(self) -> list[str]:
        return self._categories.names

    @property
    def level_names(self) -> list[str]:
        return self._categories.levels

    def levels(self, row: int) -> list[str]:
        return [self.level_names[code] for code in self.categories[row] if code != ABSENT]

    def excerpt(self, row: int) -> str:
        """The start of a row's content, for a report."""
        text = " ".join(part for one in self.inputs for part in one.excerpt(row)).strip()
        return text[:EXCERPT_LENGTH] + ("…" if len(text) > EXCERPT_LENGTH else "")

    def copies(self) -> np.ndarray:
        """A number for each row, shared by the rows that are copies of one another."""
        return numbered(zip(*(one.copies().tolist() for one in self.inputs), strict=True))

    def _side_by_side(self, inputs: Sequence[Input]) -> np.ndarray:
        blocks = [one.values for one in inputs] or [np.empty((self.count, 0))]
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)
