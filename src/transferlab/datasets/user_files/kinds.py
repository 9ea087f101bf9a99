"""What a column holds: numbers, dates, vectors, categories or text."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.names import tidy, word_count
from transferlab.datasets.user_files.number_columns import MOST_WORDS_FOR_MISSING, stray_words
from transferlab.datasets.user_files.vectors import vector_length

Kind = Literal["numbers", "dates", "vectors", "categories", "text"]
FEW_VALUES = 10


def kind_of(name: str, columns: Sequence[Cells]) -> Kind:
    """`columns` has the column of each file that holds it, the target's first."""
    samples = [cells.sample for cells in columns]
    if all(
        _are_dates(name, cells) for cells in samples if cells is samples[0] or not cells.empty.all()
    ):
        return "dates"
    if are_numbers(samples):
        return "categories" if are_codes(name, samples) else "numbers"
    if vector_length(samples[0]):
        return "vectors"
    return "text" if is_text(name, samples) else "categories"


def are_numbers(samples: Sequence[Cells]) -> bool:
    readings = [cells.readings for cells in samples]
    values = np.concatenate([found.values for found in readings])
    values, strays = values[np.isfinite(values)], sum(len(found.strays) for found in readings)
    is_varied = len(np.unique(values)) > min(FEW_VALUES, len(values) / 2)
    for found in readings:
        # Two or three units are a fault to be named; 12A and 12B, or 3 Mill Lane, are no amounts.
        are_letters = all(len(unit) == 1 and unit.isalpha() for unit in found.units)
        are_units = not are_letters and all(len(unit) <= 5 for unit in found.units)
        if len(found.units) > 1 and not (are_units and len(found.units) <= 3 and is_varied):
            return False
    if not len(values) or not strays:
        return bool(len(values))
    # A word among many different numbers is a gap or a slip; among a few ("4+") it is a level.
    named, share = stray_words(samples), len(values) / (len(values) + strays)
    if named.total() == strays and len(named) <= MOST_WORDS_FOR_MISSING:
        return is_varied and len(np.unique(values)) > 2
    others = {key for cells in samples for key in cells.take(cells.readings.strays).keys[0]}
    has_two_marks = all(Cells.of([key]).readings.share for key in others)
    return is_varied and (has_two_marks or share >= (0.7 if len(others) <= 5 else 0.95))


def are_codes(name: str, samples: Sequence[Cells]) -> bool:
    """Whether these numbers name things, as postcodes do, rather than measure them."""
    keys = [key for cells in samples for key in cells.keys[0] if key not in words.MISSING]
    if is_postcode(name):
        return all(re.fullmatch(r"[\d -]{3,10}(?:[a-z]{2})?", key) for key in keys)
    if not all(key.isdecimal() for key in keys):
        return False
    distinct, widths = set(keys), set(map(len, keys))
    if min(widths) >= 3 and any(key.startswith("0") for key in keys):
        return True
    rows = sum(len(cells) for cells in samples)
    if set(words.words_of(name)[-1:]) & {"code", *words.IDENTIFIERS}:
        return 2 < len(distinct) <= rows / 2
    numbers = np.array(list(map(float, distinct)))
    are_scattered = np.ptp(numbers) > 20 * len(distinct) and np.mean(numbers % 10 == 0) < 0.5
    is_amount = any(words.is_among(word, words.AMOUNTS) for word in words.words_of(name))
    return bool(
        widths in ({5}, {6}) and len(distinct) <= rows / 3 and are_scattered and not is_amount
    )


def is_postcode(name: str) -> bool:
    named = words.words_of(name)
    if named[-1:] in (["cp"], ["cap"]):  # also a market cap, or chest pain
        return name in ("CP", "CAP")
    joined = "".join(named)
    return bool({*named[-1:], joined, joined.removesuffix("code")} & words.POSTCODES) or any(
        word in joined for word in ("zipcode", "postcode", "postalcode", "почтовый")
    )


def is_text(name: str, samples: Sequence[Cells]) -> bool:
    texts, named = _texts(samples), set(words.words_of(name))
    if not could_be_text(samples) or is_postcode(name):
        return False
    lengths, distinct = np.array([word_count(text) for text in texts]), len(set(texts))
    if named & words.PROSE or lengths.mean() >= 5:
        return True
    if named & words.PROPER_NAMES:
        return False
    if lengths.mean() >= 3:
        return distinct > min(FEW_VALUES, len(texts) / 3)
    return sum(map(_is_proper, texts)) < 0.8 * len(texts)


def could_be_text(samples: Sequence[Cells]) -> bool:
    """Whether the cells are long, or are many different ones of more than a word."""
    texts = _texts(samples)
    if sum(bool(re.search(r"[^\W\d]", text)) for text in texts) <= len(texts) / 2:
        return False  # such as telephone numbers
    length = sum(map(word_count, texts)) / len(texts)
    return length >= 3 or (length >= 1.2 and len(set(texts)) > min(50, len(texts) / 2))


def _texts(samples: Sequence[Cells]) -> list[str]:
    return [text for cells in samples for text in map(tidy, cells.tolist()) if text]


def _is_proper(text: str) -> bool:
    """Like Anna van Dijk or SW1A 1AA. In a script with no capitals, anything short is."""
    parts = text.split()
    return word_count(text) <= 4 and not (parts[0][0].islower() or parts[-1][0].islower())


def _are_dates(name: str, cells: Cells) -> bool:
    found, named = read_dates(cells), set(words.words_of(name))
    if cells.readings.share > 0.5:  # 20260304 or 46085 may be any number
        says_so = named & words.DATES and not named & {"per", *words.AMOUNTS}
        return bool(says_so) and found.share == 1
    dated = int(np.isfinite(found.days).sum())
    others = cells.take(found.strays).keys[0]
    return found.share > 0.9 or (dated > 2 and len(others) <= 2 and found.share > 0.2)
