"""When two headers, labels or levels are the same thing, differently typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from transferlab.errors import TransferlabError

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_WHOLE = re.compile(r"-?\d+[.,]0")
_IDEOGRAPHS = re.compile("[\u3040-\u9fff]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")


def tidy(cell: str | float) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return " ".join(cell.split())


def name_key(cell: str | float) -> str:
    """Ignores case and spacing, and the `.0` that a data frame adds to a whole number."""
    plain = unicodedata.normalize("NFKC", tidy(cell)).casefold().replace("\u2019", "'")
    return plain[:-2] if plain.endswith("0") and _WHOLE.fullmatch(plain) else plain


def column_name(given: object) -> str:
    """As given in Python, where a data frame's column may be called by a number or a tuple."""
    if not isinstance(given, Hashable):
        raise TransferlabError(f"a column is given by its name, not as a {type(given).__name__}")
    return str(given)


def column_names(given: object) -> list[str]:
    """From one name, several or none."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(column_name, given))
    return [] if given is None else [column_name(given)]


def unpadded(key: str) -> str:
    """A code without its leading zeros."""
    return key.lstrip("0") or "0" if key.isdecimal() else key


def word_count(text: str) -> float:
    """In scripts that put no spaces between words, a few characters count as one."""
    count = len(text.split())
    if text.isascii():
        return count
    return count + len(_IDEOGRAPHS.findall(text)) / 2 + len(_UNSPACED.findall(text)) / 5


def usual_spellings(cells: Iterable[str | float]) -> dict[str, str]:
    """For each key, in order, its most common spelling."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in Counter(cells).items():
        spellings[name_key(cell)][tidy(cell)] += count
    return {key: spellings[key].most_common(1)[0][0] for key in sorted(spellings) if key}


def listed(names: Iterable[object], most: int = 12) -> str:
    every = [repr(name) for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")
