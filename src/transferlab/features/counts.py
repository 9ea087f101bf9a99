"""A table's words and category levels as sparse counts.

Counting learns nothing. Whatever must be fitted, the choice of vocabulary included, is in
`scaling`, which sees training rows only.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from transferlab.datasets.table import ABSENT, Table
from transferlab.storage import read_arrays, read_json, write_arrays, write_json

# Chinese and Japanese put no spaces between words, so there each character is a token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}")
# To `\w`, the vowel signs of Hindi, Tamil and many other scripts are not part of a word.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
_MARK, _WORD = re.compile(f"[{_MARKS}]"), re.compile(rf"[\w{_MARKS}]+")


@dataclass(frozen=True)
class Counts:
    words: sparse.csr_array
    levels: sparse.csr_array
    numbers: np.ndarray
    vectors: np.ndarray
    word_names: list[str]
    level_names: list[str]

    @classmethod
    def of(
        cls, table: Table, word_names: list[str] | None = None, level_names: list[str] | None = None
    ) -> "Counts":
        """Count the given words and levels, or else all that occur."""
        words, word_names = _count(map(_tokens, table.texts), word_names)
        levels, level_names = _count_levels(table, level_names)
        return cls(words, levels, table.numbers, table.vectors, word_names, level_names)

    def rows(self, index: np.ndarray) -> "Counts":
        parts = (self.words, self.levels, self.numbers, self.vectors)
        words, levels, numbers, vectors = (part[index] for part in parts)
        return Counts(words, levels, numbers, vectors, self.word_names, self.level_names)

    def write(self, folder: Path) -> None:
        names = {"word_names": self.word_names, "level_names": self.level_names}
        write_json(folder / "names.json", names)
        sparse.save_npz(folder / "words.npz", self.words)
        sparse.save_npz(folder / "levels.npz", self.levels)
        write_arrays(folder / "dense.npz", numbers=self.numbers, vectors=self.vectors)

    @classmethod
    def read(cls, folder: Path) -> "Counts":
        words, levels = (sparse.load_npz(folder / name) for name in ("words.npz", "levels.npz"))
        dense, names = read_arrays(folder / "dense.npz"), read_json(folder / "names.json")
        return cls(words, levels, **dense, **names)


def _tokens(text: str) -> list[str]:
    """A word with marks counts whole, and also by the runs of letters between them."""
    text = text.casefold()
    marked = filter(_MARK.search, _WORD.findall(text)) if _MARK.search(text) else ()
    return [*_TOKEN.findall(text), *marked]


def _count_levels(table: Table, names: list[str] | None) -> tuple[sparse.csr_array, list[str]]:
    names = table.level_names if names is None else names
    column_of = {name: column for column, name in enumerate(names)}
    # The last entry is where ABSENT leads.
    lookup = [*(column_of.get(level, ABSENT) for level in table.level_names), ABSENT]
    columns = np.array(lookup, np.int32)[table.categories]
    known = columns != ABSENT
    starts = np.cumsum(np.r_[0, known.sum(axis=1)], dtype=np.int32)
    shape = (len(table), len(names))
    matrix = sparse.csr_array((np.ones(starts[-1]), columns[known], starts), shape)
    matrix.sum_duplicates()
    return matrix, names


def _count(
    rows: Iterable[list[str]], names: list[str] | None
) -> tuple[sparse.csr_array, list[str]]:
    rows = list(rows)
    if names is None:
        names = sorted({token for row in rows for token in row})
    column_of = {name: column for column, name in enumerate(names)}
    known = [[column_of[token] for token in row if token in column_of] for row in rows]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    columns = np.fromiter((column for row in known for column in row), np.int32, int(starts[-1]))
    matrix = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(names)))
    matrix.sum_duplicates()
    return matrix, names
