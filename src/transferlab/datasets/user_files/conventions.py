"""Deciding, from the training rows, how a column's numbers or dates are written."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.dates import read_dates
from transferlab.datasets.user_files.kinds import stray_keys
from transferlab.datasets.user_files.layout import Dates, Notation
from transferlab.datasets.user_files.numbers import code_prefix
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.datasets.user_files.values import (
    PLAIN,
    date_order,
    decimal_mark,
    readings_of,
    usual_unit,
)

# 99, 999.9 or −9999; surveys also have 997 and 998.
_NINES = re.compile(r"-?99+(\.9+)?|-?99+[6-8]|-9")
MOST_CODES = 4


def notations_of(
    sheets: Sequence[Sheet], names: Sequence[str], given: Mapping[str, Notation]
) -> dict[str, Notation]:
    """For the columns of numbers that are not plain. Those that are `given` stand."""
    found = {}
    for name in names:
        holders = [sheet for sheet in sheets if name in sheet]
        notation = given.get(name) or _notation_of(holders, name)
        largest = notation.largest or _largest_share(holders[0], name, notation)
        found[name] = notation.model_copy(update={"largest": largest})
    return {
        name: notation for name, notation in found.items() if notation != PLAIN or name in given
    }


def dates_of(sheets: Sequence[Sheet], name: str) -> Dates:
    readings = [(sheet, read_dates(sheet[name].sample)) for sheet in sheets if name in sheet]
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
    readings = [readings_of(sheet, name, Notation(unit=unit)) for sheet in sheets]
    marks = [
        decimal_mark(sheet, found, None) for sheet, found in zip(sheets, readings, strict=True)
    ]
    mark = next(filter(None, marks), None)
    strays = Counter(
        key
        for sheet, found in zip(sheets, readings, strict=True)
        for key in stray_keys(sheet[name], found)
    )
    values = [found.under(own or mark) for found, own in zip(readings, marks, strict=True)]
    return Notation(
        decimal="," if mark == "," else "." if mark and readings[0].grouped else None,
        unit=unit,
        words=any(count > 1 and words.is_word(key) for key, count in strays.items()),
        missing=missing_codes(np.concatenate(values)),
    )


def missing_codes(values: np.ndarray) -> list[float]:
    """The numbers at either end that recur far outside the others, as −999 does."""
    values = values[np.isfinite(values)]
    ends = [_outermost(values, sign) for sign in (-1, 1)]
    for own, other in (ends, ends[::-1]):
        while own and not _are_codes(own, values[~np.isin(values, other)]):
            own.pop()
    return sorted({*ends[0], *ends[1]})


def _outermost(values: np.ndarray, sign: int) -> list[float]:
    """From one end inward, the numbers that could be codes: nines, or the least if negative."""
    found: list[float] = []
    while len(values) and len(found) < MOST_CODES:
        end = float(values.min() if sign < 0 else values.max())
        if not (_NINES.fullmatch(f"{end:.12g}") or (max(sign, end) < 0 and not found)):
            break
        found.append(end)
        values = values[values != end]
    return found


def _are_codes(outermost: list[float], values: np.ndarray) -> bool:
    is_code, nearest = np.isin(values, outermost), outermost[-1]
    others = values[~is_code]
    if not len(others) or not (span := np.ptp(others)):
        return False
    gap, is_nines = np.abs(others - nearest).min(), _NINES.fullmatch(f"{nearest:.12g}")
    if is_nines and nearest <= -99 and others.min() >= 0:
        return True
    if gap <= span or is_code.sum() < 2:
        return False
    # 99 is no code among prices such as 19 and 29, nor is −1 among zeros and ones.
    distinct = np.unique(others)
    if is_nines:
        in_nine = [f"{number:g}".endswith("9") for number in distinct[:100]]
        return len(distinct) > 2 and sum(in_nine) < len(in_nine) / 2
    return len(distinct) > 10


def _largest_share(sheet: Sheet, name: str, notation: Notation) -> float | None:
    if notation.unit not in (None, "%"):
        return None
    found = readings_of(sheet, name, notation)
    values = found.under(notation.decimal)[found.units.get(notation.unit or "", slice(None))]
    largest = np.fmax.reduce(np.abs(values[~np.isin(values, notation.missing)]), initial=0)
    if not largest or (largest > 1 and not notation.unit):
        return None
    return float(10 ** np.ceil(np.log10(largest)))
