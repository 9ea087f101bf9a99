"""Cells that hold a list of numbers, such as an embedding: [0.1, 0.2], or NumPy's [0.1 0.2]."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.words import MISSING

_NUMBER = r"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|nan|NaN)"
_LIST = rf"\s*{_NUMBER}(?:(?:\s*[,;]\s*|\s+){_NUMBER})*[\s,]*"
# With no brackets, it must open with decimals: 1,234 and 030 123 456 are no vectors.
_DECIMAL = r"[+-]?\d+(?:\.\d+(?:[eE][+-]?\d+)?|[eE][+-]?\d+)"
_BARE = rf"{_DECIMAL}[\s,;]+{_DECIMAL}"
_VECTOR = rf"^\s*(?:\[{_LIST}\]|\[\[{_LIST}\]\]|\({_LIST}\)|\{{{_LIST}\}}|{_LIST})\s*$"
_OPENING = re.compile(rf"\s*(?:(?:array|tensor)?[\[({{]+\s*(?:[-+.\d]|np\.)|{_BARE})")
# What Python prints round a NumPy number, and round an array.
_WRAPPERS = r"np\.[a-z]+\d+\(([^)]*)\)", r"^(?:array|tensor)\((\[[^=]*\])(?:,\s*dtype=[\w.]+)?\)$"
SHORTENED = re.compile(r"\s*\[[-+.\de\s,]+\.\.\.[-+.\de\s,]+\]\s*")
"""How NumPy prints a long array, and so how pandas saves it as CSV."""


def vector_length(cells: Cells) -> int | None:
    """The length that nearly all of these cells have, if they are vectors."""
    filled = [cell for cell in cells.distinct[0] if isinstance(cell, str) and not is_absent(cell)]
    if not filled or np.mean([bool(_OPENING.match(cell)) for cell in filled]) < 0.9:
        return None
    lengths = _lists(pa.array(filled, pa.large_string())).value_lengths().fill_null(0)
    length, count = Counter(lengths.to_pylist()).most_common(1)[0]
    return int(length) if length and count >= 0.8 * len(filled) else None


def read_vectors(cells: Cells, length: int) -> tuple[np.ndarray, np.ndarray]:
    """(rows, length) with NaN where there is no vector of that length, and which rows have one."""
    found = np.full((len(cells), length), np.nan)
    if cells.text is None:
        return found, np.zeros(len(cells), bool)
    lists = _lists(cells.text)
    fits = lists.value_lengths().fill_null(0).to_numpy() == length
    found[fits] = lists.filter(fits).flatten().cast(pa.float64()).to_numpy().reshape(-1, length)
    return found, fits & ~np.isinf(found).any(axis=1)


def is_absent(cell: str) -> bool:
    return cell.strip().casefold() in MISSING or cell.strip() == "[]"


def _lists(text: pa.Array) -> pa.Array:
    for wrapper in _WRAPPERS:
        text = pc.replace_substring_regex(text, wrapper, r"\1")
    text = pc.if_else(pc.match_substring_regex(text, _VECTOR), text, None)
    for separator in ",;":
        text = pc.replace_substring(text, separator, " ")
    return pc.ascii_split_whitespace(pc.ascii_trim(text, "[](){} \t\r\n\f"))
