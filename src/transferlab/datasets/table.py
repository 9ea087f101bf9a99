"""Rows that hold any mix of text, categories and numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from transferlab.storage import read_arrays, read_json, write_json

ABSENT = -1
"""In `categories`, where a row's file lacks the column. An empty cell is a level like any other."""
EXCERPT_LENGTH = 160
EXCERPT_COLUMNS = 12


@dataclass(frozen=True)
class Table:
    texts: list[str]
    """One for each row; empty where there is no text."""
    categories: np.ndarray
    """(rows, columns) of indices into `level_names`, or `ABSENT`."""
    category_names: list[str]
    """For each column of `categories`, the column that it came from."""
    level_names: list[str]
    """Sorted, and each written `column=value`."""
    numbers: np.ndarray
    """(rows, columns), in any units, with NaN where a value is missing."""
    number_names: list[str]
    """For each column of `numbers`, the column that it came from. A date gives several."""
    vectors: np.ndarray
    """(rows, columns) that already share one scale, such as pixels or embeddings."""

    @classmethod
    def of(
        cls,
        rows: int,
        texts: list[str] | None = None,
        categories: Mapping[str, Sequence[str]] | None = None,
        numbers: np.ndarray | None = None,
        vectors: np.ndarray | None = None,
    ) -> "Table":
        """`categories` has each column's values."""
        categories = categories or {}
        levels = [f"{name}={value}" for name, values in categories.items() for value in values]
        level_names, indices = sorted_levels(levels)
        numbers = np.empty((rows, 0)) if numbers is None else numbers
        return cls(
            texts or [""] * rows,
            indices.reshape(len(categories), rows).T,
            list(categories),
            level_names,
            numbers,
            [str(column) for column in range(numbers.shape[1])],
            np.empty((rows, 0)) if vectors is None else vectors,
        )

    def __len__(self) -> int:
        return len(self.texts)

    def rows(self, index: np.ndarray | slice) -> "Table":
        """The rows that `index` numbers, masks or spans."""
        return replace(
            self,
            texts=[self.texts[row] for row in np.arange(len(self))[index].tolist()],
            categories=self.categories[index],
            numbers=self.numbers[index],
            vectors=self.vectors[index],
        )

    def levels(self, row: int) -> list[str]:
        return [self.level_names[index] for index in self.categories[row] if index != ABSENT]

    def excerpt(self, row: int) -> str:
        """The start of a row's content, for a report."""
        named = zip(self.number_names[:EXCERPT_COLUMNS], self.numbers[row], strict=False)
        numbers = [f"{name}={number:g}" for name, number in named]
        parts = [self.texts[row][: EXCERPT_LENGTH + 1], *self.levels(row)[:EXCERPT_COLUMNS]]
        text = " ".join([*parts, *numbers]).strip()
        return text[:EXCERPT_LENGTH] + ("…" if len(text) > EXCERPT_LENGTH else "")

    def groups(self) -> np.ndarray:
        """A number for each row, shared by the rows that are repeats of one another."""
        seen: dict[object, int] = {}
        rows = zip(self.texts, self.categories, self.numbers, self.vectors, strict=True)
        contents = (
            (" ".join(text.casefold().split()), *(part.tobytes() for part in parts))
            for text, *parts in rows
        )
        return np.array([seen.setdefault(content, len(seen)) for content in contents])

    def write(self, folder: Path) -> None:
        arrays = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        lists = {name: part for name, part in vars(self).items() if name not in arrays}
        write_json(folder / "table.json", lists)
        # Compressing a million rows takes longer than reading them from the user's file.
        np.savez(folder / "table.npz", allow_pickle=False, **arrays)

    @classmethod
    def read(cls, folder: Path) -> "Table":
        return cls(**read_json(folder / "table.json"), **read_arrays(folder / "table.npz"))


def sorted_levels(levels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The different levels in order, and each given one's index among them."""
    names = sorted(set(levels))
    index_of = {name: index for index, name in enumerate(names)}
    return names, np.array([index_of[level] for level in levels], np.int32)
