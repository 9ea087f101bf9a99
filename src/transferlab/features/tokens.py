"""Counting the words of texts, or their short runs of characters, in any script."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from transferlab.features.kinds import Tokens

# Chinese and Japanese put no spaces between words, so there each character is a token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}")
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# To `\w`, the vowel signs of Hindi, Tamil and many other scripts are not part of a word.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
_MARK, _WORD = re.compile(f"[{_MARKS}]"), re.compile(rf"[\w{_MARKS}]+")


def count_tokens(
    texts: Sequence[str], tokens: Tokens, names: list[str] | None = None
) -> tuple[sparse.csr_array, list[str]]:
    """Each text's counts of the `names`, or of all tokens that occur; and those names."""
    if tokens == "none" or not any(texts):
        return sparse.csr_array((len(texts), len(names or []))), names or []
    if tokens == "words":
        return _count(map(_words, texts), names)
    # Most pieces come again and again, so each is taken apart only once.
    pieces, piece_names = _count((text.casefold().split() for text in texts), None)
    runs, names = _count(map(_runs, piece_names), names)
    counts = pieces @ runs
    counts.sort_indices()
    return counts, names


def _words(text: str) -> list[str]:
    """A word with marks counts whole, and also by the runs of letters between them."""
    text = text.casefold()
    has_marks = not text.isascii() and _MARK.search(text)
    return [
        *_TOKEN.findall(text),
        *(filter(_MARK.search, _WORD.findall(text)) if has_marks else ()),
    ]


def _runs(piece: str) -> list[str]:
    """Where a character is all but a word, shorter runs say as much."""
    lengths = (1, 2, 3) if _HAS_UNSPACED.search(piece) else (2, 3, 4)
    padded = f" {piece} "
    return [padded[at : at + n] for n in lengths for at in range(len(padded) - n + 1)]


def _count(
    rows: Iterable[list[str]], names: list[str] | None
) -> tuple[sparse.csr_array, list[str]]:
    rows = list(rows)
    if names is None:
        names = sorted(set(chain.from_iterable(rows)))
    column_of = {name: column for column, name in enumerate(names)}
    known = [[column_of[token] for token in row if token in column_of] for row in rows]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    columns = np.fromiter(chain.from_iterable(known), np.int32, int(starts[-1]))
    matrix = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(names)))
    matrix.sum_duplicates()
    return matrix, names
