"""Rows that hold any mix of text, categories and numbers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from transferlab.storage import read_arrays, read_json, write_arrays, write_json


@dataclass(frozen=True)
class Table:
    texts: list[str]
    """One for each row; empty where there is no text."""
    categories: list[list[str]]
    """For each row, its levels, each written `column=value`."""
    numbers: np.ndarray
    """(rows, columns), in any units, with NaN where a value is missing."""
    vectors: np.ndarray
    """(rows, columns) that already share one scale, such as pixels or embeddings."""

    @classmethod
    def of(
        cls,
        rows: int,
        texts: list[str] | None = None,
        categories: list[list[str]] | None = None,
        numbers: np.ndarray | None = None,
        vectors: np.ndarray | None = None,
    ) -> "Table":
        return cls(
            texts or [""] * rows,
            categories or [[] for _ in range(rows)],
            np.empty((rows, 0)) if numbers is None else numbers,
            np.empty((rows, 0)) if vectors is None else vectors,
        )

    def with_texts_as(self, vectors: np.ndarray) -> "Table":
        """The same rows, with each text's embedding in its place."""
        return replace(self, texts=[""] * len(vectors), vectors=vectors)

    def groups(self) -> np.ndarray:
        """A number for each row, shared by the rows that are repeats of one another."""
        seen: dict[object, int] = {}
        rows = zip(self.texts, self.categories, self.numbers, self.vectors, strict=True)
        contents = (
            (" ".join(text.casefold().split()), tuple(levels), numbers.tobytes(), vector.tobytes())
            for text, levels, numbers, vector in rows
        )
        return np.array([seen.setdefault(content, len(seen)) for content in contents])

    def write(self, folder: Path) -> None:
        write_json(folder / "table.json", {"texts": self.texts, "categories": self.categories})
        write_arrays(folder / "table.npz", numbers=self.numbers, vectors=self.vectors)

    @classmethod
    def read(cls, folder: Path) -> "Table":
        return cls(**read_json(folder / "table.json"), **read_arrays(folder / "table.npz"))
