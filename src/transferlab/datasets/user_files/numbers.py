"""Numbers as people write them: with a decimal point or comma, grouped or not, with a unit."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transferlab.datasets.user_files.shapes import cut, shapes_of
from transferlab.datasets.user_files.words import MISSING

LONGEST = 48
FIRST_CELLS = 100
_PARTS = re.compile(
    r" *'?(?P<before>[^\d]*?)(?P<digits>(?:\d[\d., ']*\d|\d|(?<![^\W\d])[.,]\d+)(?:[eE][+-]?\d+)?)"
    r"(?:[.,](?:[-–—]+|(?!\d)))?(?P<after>(?:[^\d.,].*)?)"
)
_SPELLINGS = {
    decimal: re.compile(
        rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d+)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    )
    for decimal, grouped in (
        (".", r"\d{1,3}(?:[, ']\d{3})+|\d\d?(?:,\d\d)+,\d{3}"),  # or in lakhs, as 1,23,456
        (",", r"\d{1,3}(?:[. ']\d{3})+"),
    )
}
_LETTER = r"[^\W\d_]|[\u0900-\u0e4e]"  # with the vowel signs of India and Thailand
_UNIT = re.compile(
    rf"(?:{_LETTER}|[°‰%/\"'℃℉$€£])(?:{_LETTER}|[°/.·^ $€£]|(?<=[a-z]{{2}})-"
    r"|(?<=[m^O])\d(?!\d)|(?<=/)\d{3}(?= ?[a-z])){0,19}"
)
_CLOCK = re.compile(
    r" *(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<hours>\d{1,4}):(?P<minutes>\d\d)"
    r"(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)? *",
    re.IGNORECASE,
)
_HOURS_IN = {"days": 24, "hours": 1, "minutes": 1 / 60, "seconds": 1 / 3600}
CLOCK = "h:mm"
"""The unit of a time of day or a duration, which is read as hours."""
_ROUGHLY = re.compile(r"^(?:[~≈]|(?:ca\.|approx\.?|about)(?!\w))", re.IGNORECASE)
_ONLY_A_POINT = re.compile(r"\.(?!\d{3}$)|^[+-]?(0|\d{4,})?\.")
_SAME_CURRENCY = {"usd": "$", "us$": "$", "eur": "€", "euro": "€", "euros": "€", "gbp": "£"}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}
_MULTIPLES_OF_MONEY = _MULTIPLES | {"m": 1e6, "Mio": 1e6, "Mio.": 1e6, "B": 1e9, "bn": 1e9}


@dataclass(frozen=True)
class Readings:
    """A column's cells as numbers."""

    by_mark: dict[str, np.ndarray]
    """Under each decimal mark that fits the column, with NaN where a cell is no number."""
    strays: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The rows that hold neither a number nor a word for a missing one."""
    units: dict[str, np.ndarray] = field(default_factory=dict)
    """Each unit or currency, with its rows."""
    grouped: bool = False

    @classmethod
    def certain(cls, values: np.ndarray) -> "Readings":
        return cls({".": values, ",": values})

    @property
    def values(self) -> np.ndarray:
        """By the likelier mark."""
        return next(iter(self.by_mark.values()))

    @property
    def share(self) -> float:
        """Of the cells that hold something, the numbers."""
        return share_read(self.values, self.strays)

    @property
    def doubtful(self) -> np.ndarray:
        """The rows whose value depends on the mark."""
        point, comma = (self.by_mark.get(mark, self.values) for mark in ".,")
        return np.empty(0, int) if point is comma else np.flatnonzero(np.abs(point - comma) > 0)


def share_read(values: np.ndarray, strays: np.ndarray) -> float:
    count = int(np.isfinite(values).sum())
    return count / (count + len(strays)) if count else 0.0


@dataclass(frozen=True)
class _Spelling:
    span: tuple[int, int]
    digits: str
    marks: str
    factor: float
    percent: bool
    unit: str


def read_text(text: pa.Array) -> Readings:
    """An empty cell is missing."""
    if plain := _as_programs_write(text):
        return plain
    by_mark = {mark: np.full(len(text), np.nan) for mark in ".,"}
    filled, units, grouped = np.ones(len(text), bool), dict[str, list[np.ndarray]](), False
    for shape, rows in shapes_of(text):
        if len(shape) <= LONGEST and (spelling := _spelling(shape)):
            cells = text.take(rows)
            digits = cut(cells, *spelling.span)
            for mark in spelling.marks:
                by_mark[mark][rows] = _values(digits, spelling, mark)
            grouped |= "," in spelling.digits
            if spelling.unit:
                units.setdefault(spelling.unit, []).append(rows)
        elif clock := _CLOCK.fullmatch(shape):
            by_mark["."][rows] = by_mark[","][rows] = _hours(text.take(rows), clock)
            units.setdefault(CLOCK, []).append(rows)
        elif shape.strip().casefold() in MISSING:
            filled[rows] = False
    point, comma = (np.isfinite(values) for values in by_mark.values())
    if not np.array_equal(point, comma):
        del by_mark["," if point.sum() >= comma.sum() else "."]
    strays = np.flatnonzero(filled & ~(point if "." in by_mark else comma))
    found = Readings(by_mark, strays, _merged(units), grouped)
    if shown := _mark_by_size(found):
        return Readings({shown: by_mark[shown]}, strays, found.units, grouped)
    return found


def resolution(values: np.ndarray) -> float:
    """The place of the last digit that the values are written to."""
    values = values[np.isfinite(values)]
    for digits in range(9):
        if (np.abs(values - values.round(digits)) <= 1e-13 * np.abs(values)).all():
            return 10.0**-digits
    return 1e-9 * float(np.abs(values).max())


@lru_cache(1000)
def is_currency(sign: str) -> bool:
    if any(unicodedata.category(character) == "Sc" for character in sign):
        return bool(re.fullmatch(r"[A-Za-z]{0,3} ?\W", sign))
    from price_parser import Price

    spellings = {sign, sign.rstrip("."), sign.upper(), sign.title()}
    return any(Price.fromstring(f"1 {spelling}").currency == spelling for spelling in spellings)


def _as_programs_write(text: pa.Array) -> Readings | None:
    """A column of bare numbers, if it leaves no doubt about its mark."""
    lengths = pc.binary_length(text).to_numpy()
    try:
        bare = text if lengths.all() else pc.if_else(lengths > 0, text, None)
        if len(text) > FIRST_CELLS:  # a cast that fails is slow, so let it fail on a few
            bare[:FIRST_CELLS].cast(pa.float64())
        values = bare.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.isinf(values).any():
        return None
    if any(map(_ONLY_A_POINT.search, text[:FIRST_CELLS].to_pylist())):
        return Readings({".": values})
    return None if b"." in text.buffers()[2].to_pybytes() else Readings.certain(values)


@lru_cache(10_000)
def _spelling(shape: str) -> _Spelling | None:
    if not (parts := _PARTS.fullmatch(shape)):
        return None
    marks = "".join(mark for mark, form in _SPELLINGS.items() if form.fullmatch(parts["digits"]))
    if not marks:
        return None
    before, after, factor = parts["before"].strip(), parts["after"].rstrip(" *†"), 1.0
    if "(" in before and ")" in after:  # an accountant's minus
        before, after, factor = before.replace("(", "", 1), after.replace(")", "", 1), -1.0
    elif after.endswith("-") or after.startswith("- "):
        after, factor = after.strip("-"), -1.0
    elif before.startswith(("-", "–")) or (before.endswith("-") and not before[:-1].isalpha()):
        before, factor = before.strip("-–"), -1.0
    before = _ROUGHLY.sub("", before).strip("+ ")
    # R100 may be a room, but the rand has a space or cents.
    is_rand = before == "R" and (parts["before"] != "R" or parts["digits"][-3:-2] in (".", ","))
    if before and before not in ("%", "S/", "S/.") and not is_currency(before) and not is_rand:
        return None
    first, _, rest = after.strip().partition(" ")
    if first in _MULTIPLES_OF_MONEY and (before or (rest and is_currency(rest))):
        after, factor = rest, factor * _MULTIPLES_OF_MONEY[first]
    elif after in _MULTIPLES:
        after, factor = "", factor * _MULTIPLES[after]
    after = after.strip()
    if after and after != "%" and not _UNIT.fullmatch(after) and not is_currency(after):
        return None
    unit = (before or after).casefold().rstrip(".")
    # The 2 of m2 is a digit like any other, and so is not known here.
    unit = _SAME_CURRENCY.get(unit, re.sub(r"\^?\d", "ⁿ", unit))
    return _Spelling(parts.span("digits"), parts["digits"], marks, factor, unit == "%", unit)


def _values(digits: pa.Array, spelling: _Spelling, mark: str) -> np.ndarray:
    groupings = set(spelling.digits) & set("., '") - {mark}
    for grouping in groupings:
        digits = pc.replace_substring(digits, grouping, "")
    if mark == ",":
        digits = pc.replace_substring(digits, ",", ".")
    values = digits.cast(pa.float64()).to_numpy()
    unreadable = np.isinf(values)
    if groupings:  # 0.125 is not 125
        unreadable |= pc.starts_with(digits, "0").to_numpy(zero_copy_only=False)
    # A percentage is a fraction, as a workbook stores it.
    return np.where(unreadable, np.nan, values * spelling.factor / (100 if spelling.percent else 1))


def _hours(cells: pa.Array, clock: re.Match[str]) -> np.ndarray:
    parts = {
        name: cut(cells, *clock.span(name)).cast(pa.float64()).to_numpy()
        for name in _HOURS_IN
        if clock[name]
    }
    if clock["half"]:
        parts["hours"] = parts["hours"] % 12 + 12 * (clock["half"].lower() == "pm")
    return np.asarray(sum(values * _HOURS_IN[name] for name, values in parts.items()))


def same_unit(one: str, other: str) -> bool:
    """Also a word and its plural."""
    short, long = sorted((one, other), key=len)
    if len(short) == 2 and long == f"{short}s":
        return True
    return one == other or (len(short) >= 3 and long.startswith(short) and long[-1] in "sen")


def _merged(units: dict[str, list[np.ndarray]]) -> dict[str, np.ndarray]:
    merged: dict[str, list[np.ndarray]] = {}
    for unit, rows in units.items():
        known = next((known for known in list(merged)[:5] if same_unit(known, unit)), unit)
        merged.setdefault(known, []).extend(rows)
    return {unit: np.concatenate(rows) for unit, rows in merged.items()}


def _mark_by_size(readings: Readings) -> str | None:
    """411 beside 1.593: only the numbers from a thousand up have the mark, so it groups."""
    if not len(doubtful := readings.doubtful):
        return None
    point, comma = np.abs(readings.by_mark["."]), np.abs(readings.by_mark[","])
    small, whole = np.minimum(point, comma)[doubtful], np.unique(point[point == comma])
    enough = len(whole) >= 1 if readings.units else len(whole) >= 3 and len(doubtful) >= 5
    if not enough or whole.max() >= 10_000 or np.median(whole) < 5 * small.min():
        return None
    if len(doubtful) < 30 and np.median(whole) < 3 * np.median(small):
        return None  # a program that drops the zeros of 411.000 writes a few numbers like these
    as_large = point[doubtful] > comma[doubtful]
    return "." if as_large.all() else None if as_large.any() else ","
