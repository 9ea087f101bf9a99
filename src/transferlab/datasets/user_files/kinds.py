"""What a column holds: numbers, dates, vectors, categories, text or images."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.image_cells import name_images
from transferlab.datasets.user_files.names import tidy, word_count
from transferlab.datasets.user_files.readings import NEARLY_ALL
from transferlab.datasets.user_files.values import FEW_CELLS, in_other_units, usual_unit
from transferlab.datasets.user_files.vectors import vector_length

Kind = Literal["numbers", "dates", "vectors", "categories", "text", "images"]
FEW_VALUES = 10
SLIPS = 0.05
# In words.
LONGEST_PHRASE = 10


def kind_of(name: str, columns: Sequence[Cells]) -> Kind:
    """`columns` has the column of each training file that holds it, the target's first."""
    samples = [cells.sample for cells in columns]
    if name_images(columns[0]):
        return "images"
    if _are_dates(name, samples):
        return "dates"
    # Whether a source can be read as the target is, is found out when it is read.
    if are_numbers(samples) or (are_numbers(samples[:1]) and are_varied(samples[:1])):
        return "categories" if are_codes(name, samples) else "numbers"
    if vector_length(samples[0]):
        return "vectors"
    return "text" if is_text(name, samples) else "categories"


def are_numbers(samples: Sequence[Cells]) -> bool:
    """Whether nearly all the cells are numbers, and in one unit or a few plausible ones."""
    readings, is_varied = [cells.readings for cells in samples], are_varied(samples)
    count = sum(found.count for found in readings)
    strays = Counter(key for cells in samples for key in cells.keys_at(cells.readings.strays))
    for found in readings:
        others = len(in_other_units(found, usual_unit(found)))
        # Two or three units are a fault to be named; 12A and 12B, or 3 Mill Lane, are no amounts.
        are_letters = all(len(unit) == 1 and unit.isalpha() for unit in found.units)
        are_units = not are_letters and all(len(unit) <= 5 for unit in found.units)
        if not (are_units and len(found.units) <= 3 and is_varied):
            strays["0"] += others
            count -= others
    if not count or not strays.total():
        return bool(count)
    if is_varied:
        return _nearly_all(count, strays)
    # Among a few different numbers, a cell that recurs, such as 4+, is one more level.
    are_rare = max(strays.values()) < FEW_CELLS and are_slips(
        strays.total(), count + strays.total()
    )
    return are_rare and bool(np.ptp(np.concatenate([found.present for found in readings])))


def are_varied(samples: Sequence[Cells]) -> bool:
    """Whether the numbers are too many different ones to be levels, such as 1, 2 and 3."""
    values = np.concatenate([cells.readings.present for cells in samples])
    return len(np.unique(values)) > max(2, min(FEW_VALUES, len(values) / 2))


def are_slips(count: int, cells: int) -> bool:
    return count <= max(1, SLIPS * cells)


def _nearly_all(count: int, strays: Counter[str]) -> bool:
    """The commonest word among numbers or dates stands for a missing one, in any language."""
    gaps = max((n for key, n in strays.items() if words.is_word(key)), default=0)
    return count >= NEARLY_ALL * (count + strays.total() - gaps)


def are_codes(name: str, samples: Sequence[Cells]) -> bool:
    """Whether these numbers name things, as postcodes do, rather than measure them."""
    keys = {key for cells in samples for key in cells.keys[0]} - words.MISSING
    if is_postcode(name):
        return all(re.fullmatch(r"[\d -]{3,10}(?:[a-z]{2})?", key) for key in keys)
    digits = set(filter(str.isdecimal, keys))
    # A few codes may have letters, as 85123A has; but 2.5 or −3 is none.
    if len(digits) < NEARLY_ALL * len(keys) or not all(map(str.isalnum, keys)):
        return False
    widths, last = set(map(len, digits)), "".join(words.words_of(name)[-1:])
    if min(widths) >= 3 and any(key.startswith("0") for key in digits):
        return True
    rows = sum(int((~cells.empty).sum()) for cells in samples)
    if last in {"code", *words.IDENTIFIERS}:
        return 2 < len(keys) <= rows / 2
    says_so = last in words.CLASSES - words.RANKS and words.meaning_of(name) == "class"
    are_many = says_so and FEW_VALUES < len(keys) <= rows / 2
    return not words.mentions_amount(name) and (are_many or _are_scattered(digits, rows))


def _are_scattered(digits: set[str], rows: int) -> bool:
    """As postcodes are under any name: long, recurring, far apart and not round."""
    if set(map(len, digits)) not in ({5}, {6}) or len(digits) > rows / 3:
        return False
    numbers = np.array(list(map(float, digits)))
    return bool(np.ptp(numbers) > 20 * len(digits) and np.mean(numbers % 10 == 0) < 0.5)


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
    if named & words.PROSE:
        return True
    # A few phrases that recur, such as routes, are levels. As words, A to B would equal B to A.
    if lengths.mean() <= LONGEST_PHRASE and distinct <= min(
        len(texts) / 4, max(2 * FEW_VALUES, len(texts) / 10)
    ):
        return False
    if lengths.mean() >= 5:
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


def _are_dates(name: str, samples: Sequence[Cells]) -> bool:
    """20260304 or 46085 may be any number, unless its name or another file says otherwise."""
    named = set(words.words_of(name))
    says_so = bool(named & words.DATES) and not named & {"per", *words.AMOUNTS}

    def reads(cells: Cells) -> bool:
        found = read_dates(cells)
        is_enough = found.count > 2 or found.share == 1
        return is_enough and _nearly_all(found.count, Counter(cells.keys_at(found.strays)))

    written = (cells for cells in samples if cells.readings.share <= 0.5)
    return reads(samples[0]) and (says_so or any(map(reads, written)))
