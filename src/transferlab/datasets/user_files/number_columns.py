"""A column of a sheet as numbers. What one column leaves in doubt, the rest may settle."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.layout import Notation
from transferlab.datasets.user_files.names import listed, name_key
from transferlab.datasets.user_files.numbers import is_currency, same_unit
from transferlab.datasets.user_files.sheet import Sheet

PLAIN = Notation()
MOST_WORDS_FOR_MISSING = 3
# Written with a decimal point wherever they are used.
POINT_CURRENCIES = ("$", "£", "¥", "₹", "円", "元", "₩", "kwd", "bhd", "omr", "jod")
ALSO_MEASURES = re.compile(r"(?!kr|rp|rs)[a-z]{1,2}|cup|lbs|min")  # km is also Bosnia's mark


def read_numbers(sheet: Sheet, name: str, notation: Notation = PLAIN) -> np.ndarray:
    """With NaN where a value is missing. `notation` is how the training rows were written."""
    cells = sheet[name]
    found = cells.readings
    if len(found.strays):
        _check_strays(sheet, name, notation)
    if found.units:
        _check_units(sheet, name)
    if not len(doubtful := found.doubtful):
        return found.values
    if mark := _mark(sheet, name, notation.decimal):
        return found.by_mark[mark]
    raise sheet.fault(
        doubtful[0],
        name,
        "could have decimals or thousands. Save the numbers without thousands separators, "
        "or as .xlsx.",
    )


def notation_of(sheets: Sequence[Sheet], name: str) -> Notation:
    """What is worth knowing when a later file of a few rows has to be read."""
    holders = [sheet for sheet in sheets if name in sheet]
    first = holders[0][name].readings
    marks = (_mark(sheet, name, None) for sheet in holders)
    mark = next(filter(None, marks), None)
    recurring = stray_words([sheet[name] for sheet in holders])
    return Notation(
        decimal="," if mark == "," else "." if mark and first.grouped else None,
        unit=next(iter(first.units), None),
        words=0 < len(recurring) <= MOST_WORDS_FOR_MISSING and max(recurring.values()) > 1,
    )


def other_unit(sheet: Sheet, name: str, notation: Notation) -> int | None:
    """The first row whose unit is not that of the training rows."""
    for unit, rows in sheet[name].readings.units.items():
        if notation.unit and not same_unit(unit, notation.unit):
            return int(rows.min())
    return None


def stray_words(columns: Sequence[Cells]) -> Counter[str]:
    """The words among numbers, which may stand for missing ones."""
    keys = (
        name_key(cell) for cells in columns for cell in cells.take(cells.readings.strays).tolist()
    )
    return Counter(filter(is_word, keys))


def is_word(key: str) -> bool:
    return not re.search(r"\d|^[+-]?inf(inity)?$", key) and key not in words.SPREADSHEET_ERRORS


def _check_strays(sheet: Sheet, name: str, notation: Notation) -> None:
    rows = sheet[name].readings.strays
    keys, codes = sheet[name].take(rows).keys
    for code, key in enumerate(keys):
        if key and not (notation.words and is_word(key)):
            is_number = Cells.of([key]).readings.share
            problem = "has another decimal mark than other rows" if is_number else "is not a number"
            raise sheet.fault(rows[np.argmax(codes == code)], name, problem)
    if any(keys):
        sheet.notices.append(f"{sheet.title}: in {name!r}, {listed(keys, 5)} counts as missing.")


def _check_units(sheet: Sheet, name: str) -> None:
    found = sheet[name].readings
    usual, *others = sorted(found.units, key=lambda unit: -len(found.units[unit]))
    if others:
        problem = f"is in another unit than other rows ({usual}). Convert them to one."
        raise sheet.fault(found.units[others[0]].min(), name, problem)
    if usual == "%":
        bare = np.abs(found.values) > max(1, np.nanmax(np.abs(found.values[found.units[usual]])))
        if bare.any():
            raise sheet.fault(int(bare.argmax()), name, "lacks the % that other rows have")


def _mark(sheet: Sheet, name: str, remembered: str | None) -> str | None:
    """The column's decimal mark, if it has one and that can be told."""
    found = sheet[name].readings
    if len(found.by_mark) == 1:
        return next(iter(found.by_mark))
    if not len(doubtful := found.doubtful):
        return None
    readings = [cells.sample.readings for cells in sheet.columns.values()]
    others = {mark for r in readings if r.share > 0.9 and len(r.by_mark) == 1 for mark in r.by_mark}
    if others:
        return others.pop() if len(others) == 1 else None
    unit, has_semicolons = next(iter(found.units), ""), sheet.separator == ";"
    if remembered:  # unless this file's separator speaks for the other mark
        is_foreign = has_semicolons if remembered == "." else sheet.separator in (",", "")
        return None if is_foreign and not unit else remembered
    unit = re.split(r" ?/(?=.)| per ", unit)[0]  # a rent by the month is money too
    if unit in POINT_CURRENCIES and not has_semicolons:
        return "."
    point, comma = (np.abs(found.by_mark[mark][doubtful]) for mark in ".,")
    # Only what is cheap, such as a litre of fuel, has a price with three decimals.
    if unit and not ALSO_MEASURES.fullmatch(unit) and is_currency(unit):
        groups = np.minimum(point, comma).max() >= 10
        return ("." if found.grouped else ",") if groups else None
    if unit and np.mean(comma % 100 == 0) > 0.5:  # 12.500 km
        return None
    # With nothing to go by, 1.234 is what a program writes, except where semicolons are usual.
    return None if has_semicolons or found.grouped else "."
