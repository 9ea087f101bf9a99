"""Deciding, from the training rows, how a column's numbers or dates are written."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.layout import Dates, Notation
from transferlab.datasets.user_files.missing_codes import missing_codes
from transferlab.datasets.user_files.numbers import code_prefix
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.datasets.user_files.values import (
    but_words,
    date_order,
    decimal_mark,
    in_other_units,
    readings_of,
    usual_unit,
)


def holders_of(sheets: Sequence[Sheet], name: str) -> list[Sheet]:
    """The sheets that have a column, from the first in which it varies: that one shows its form."""
    found = [sheet for sheet in sheets if name in sheet]
    first = next((n for n, sheet in enumerate(found) if sheet[name].varies), 0)
    return found[first:] + found[:first]


def notations_of(
    sheets: Sequence[Sheet], names: Sequence[str], given: Mapping[str, Notation]
) -> dict[str, Notation]:
    """For each of these columns of numbers. The decisions that are `given` stand."""
    holders = {name: own for name in names if (own := holders_of(sheets, name))}
    found = {name: given.get(name) or _notation_of(holders[name], name) for name in holders}
    # A table has one code for all its columns, though only those of small values show it.
    known = {code for notation in found.values() for code in notation.missing if code <= -9}
    for name, notation in found.items():
        if known and name not in given:
            missing = missing_codes(_values(holders[name], name, notation), known)
            notation = notation.model_copy(update={"missing": missing})
        found[name] = _measured(holders[name], name, notation)
    return found


def dates_of(sheets: Sequence[Sheet], name: str) -> Dates:
    readings = [(sheet, read_dates(sheet[name].sample)) for sheet in holders_of(sheets, name)]
    orders = (date_order(sheet, found, None) for sheet, found in readings)
    hours = bool((readings[0][1].values % 1 > 0).any())
    return Dates.model_validate({"order": next(filter(None, orders), None), "hours": hours})


def has_open_order(sheets: Sequence[Sheet], name: str) -> bool:
    """Whether some date could have the day or the month first, and no file shows which."""
    readings = (read_dates(sheet[name]) for sheet in sheets if name in sheet)
    return not dates_of(sheets, name).order and any(len(found.ambiguous) for found in readings)


def _notation_of(sheets: Sequence[Sheet], name: str) -> Notation:
    first = sheets[0][name]
    prefix = None if first.readings.count or not first.text else code_prefix(first.sample.text)
    unit = prefix or usual_unit(first.readings)
    readings = [(sheet, readings_of(sheet, name, Notation(unit=unit))) for sheet in sheets]
    mark = next(filter(None, (decimal_mark(*pair, None) for pair in readings)), None)
    strays = Counter(key for sheet, found in readings for key in sheet[name].keys_at(found.strays))
    notation = Notation(
        decimal="," if mark == "," else "." if mark and readings[0][1].grouped else None,
        unit=unit,
        words=any(count > 1 and words.is_word(key) for key, count in strays.items()),
    )
    return notation.model_copy(update={"missing": missing_codes(_values(sheets, name, notation))})


def _values(sheets: Sequence[Sheet], name: str, notation: Notation) -> np.ndarray:
    pairs = [(sheet, readings_of(sheet, name, notation)) for sheet in sheets]
    return np.concatenate([r.under(decimal_mark(s, r, notation.decimal)) for s, r in pairs])


def _measured(sheets: Sequence[Sheet], name: str, notation: Notation) -> Notation:
    """With what new rows are checked against: the bounds, and whether strays are usual."""
    pairs = [(sheet, readings_of(sheet, name, notation)) for sheet in sheets]
    in_unit = pairs[0][1].units.get(notation.unit or "", slice(None))
    values = _values(sheets[:1], name, notation)[in_unit]
    values = values[np.isfinite(values) & ~np.isin(values, notation.missing)]
    ends = values.min(initial=0), values.max(initial=0)
    bounds = [float(np.sign(end) * 10 ** np.ceil(np.log10(abs(end) or 1))) for end in ends]
    strays = any(
        len(but_words(sheet, name, found.strays) if notation.words else found.strays)
        or len(in_other_units(found, usual_unit(found), name))
        for sheet, found in pairs
    )
    return notation.model_copy(update={"bounds": bounds, "strays": strays})
