"""Dates as people write them, and the numbers that a model learns from them."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.names import tidy
from transferlab.datasets.user_files.readings import Readings
from transferlab.datasets.user_files.shapes import cut, shapes_of
from transferlab.datasets.user_files.words import MISSING, MONTHS

LONGEST = 64
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_TIME = (
    r"(?:(?:[t_]|,? +(?:at |- )?)(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    r"(?:[.,]\d+)?)? ?(?P<half>[ap]\.?m\.?)? ?(?:[a-z]{1,4})? ?(?:[+-]\d\d:?(?:\d\d)?)?)? *"
)
_FORMS = [
    re.compile(rf" *(?:[^\W\d_]{{2,10}}\.?,? +)??{date}{_TIME}", re.IGNORECASE)
    for date in (
        r"(?P<year>\d{4})[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)[.日일]?",
        r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)/\d{4}-\d\d-\d\d",  # pandas' week
        r"(?P<year>\d{4})[ -]?q(?P<quarter>\d)",
        r"q(?P<quarter>\d)[ /-](?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<middle>\d\d?)[-/](?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)(?P<dots>\.) ?(?P<middle>\d\d?)\. ?(?P<year>\d{4})\.?",
        r"(?P<first>\d\d)(?P<dots>\.)(?P<middle>\d\d)\.(?P<year>\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?(?: de | of |[ /-])?{_NAME}(?: de |,? |[/-])?"
        r"(?P<year>\d{4}|\d\d)",
        rf"{_NAME}[ /-](?P<day>\d\d?)(?:st|nd|rd|th)?(?:, ?|[ /-])(?P<year>\d{{4}}|\d\d)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})[-/年](?P<month>\d\d)月?",
        r"(?P<month>\d\d)/(?P<year>\d{4})",
        rf"{_NAME}[ -](?P<year>\d{{4}})",
        rf"{_NAME}-(?P<year>\d\d)",  # how Excel shows a month
    )
]
# A spreadsheet's days since 1899, which show when a cell loses its format. From 1954 to 2064.
_SERIAL, _SERIALS, _SERIAL_OF_1970 = re.compile(r" *\d{5}([.,]\d+)? *"), (20_000, 60_000), 25_569
_FIELDS = ("year", "quarter", "month", "day", "first", "middle", "hour", "minute", "second")


def read_dates(cells: Cells) -> Readings:
    """In days since 1970. Times are as the clock showed them: a time zone is not applied."""
    text = cells.text
    if text is None or cells.stored is not None:  # 20260304, stored as a number
        text = pa.array([tidy(cell) for cell in cells.tolist()], pa.string())
    by_order = {order: np.full(len(text), np.nan) for order in ("day-first", "month-first")}
    filled = np.ones(len(text), bool)
    for shape, rows in shapes_of(text):
        if len(shape) <= LONGEST and (form := _form(shape)):
            alike, groups = text.take(rows), form.groupdict()
            fields = {
                name: cut(alike, *form.span(name)).cast(pa.int64()).to_numpy()
                for name in _FIELDS
                if groups.get(name)
            }
            by_order["day-first"][rows], by_order["month-first"][rows] = _both_ways(fields, groups)
            filled[rows] = fields["year"] + fields.get("day", 1) > 0  # a database's 0000-00-00
        elif _SERIAL.fullmatch(shape):
            serials = Cells(text.take(rows)).readings.values
            days = np.where(serials == serials.clip(*_SERIALS), serials - _SERIAL_OF_1970, np.nan)
            by_order["day-first"][rows] = by_order["month-first"][rows] = days
        elif shape.strip().casefold() in MISSING:
            filled[rows] = False
    found = Readings.of(by_order, filled)
    if found.shown or not len(found.ambiguous):
        return found
    monthly = [order for order, days in by_order.items() if _are_monthly(days)]
    return replace(found, shown=monthly[0]) if len(monthly) == 1 else found


def _are_monthly(days: np.ndarray) -> bool:
    """Over more than a year, the first of each month is likelier than the first days of January."""
    dates = days[np.isfinite(days)].astype(int).astype("datetime64[D]")
    return bool((dates == dates.astype("datetime64[M]")).all()) and len(np.unique(dates)) > 12


def date_features(days: np.ndarray, hours: bool) -> list[np.ndarray]:
    """Days since 1970, month, weekday from Monday's 0, day of the year and, if asked, hour."""
    whole = np.floor(np.nan_to_num(days)).astype(int)
    dates = whole.astype("datetime64[D]")
    parts = [
        dates.astype("datetime64[M]").astype(int) % 12 + 1,
        (whole + 3) % 7,
        (dates - dates.astype("datetime64[Y]")).astype(int) + 1,
        *([np.round((days - whole) * 86_400) / 3600] if hours else []),
    ]
    return [days, *(np.where(np.isnan(days), np.nan, part) for part in parts)]


@lru_cache(10_000)
def _form(shape: str) -> re.Match[str] | None:
    if not re.search(r"\d\d", shape):
        return None
    for form in _FORMS:
        found = form.fullmatch(shape)
        if found and found.groupdict().get("name", "may").casefold() in MONTHS:
            return found
    return None


def _both_ways(fields: dict[str, np.ndarray], groups: dict[str, str]) -> list[np.ndarray]:
    year = fields["year"]
    if len(groups["year"]) == 2:  # as a spreadsheet takes it
        year = year + np.where(year < 50, 2000, 1900)
    hour, minute, second = (fields.get(name, 0 * year) for name in ("hour", "minute", "second"))
    if groups["half"]:
        hour = hour % 12 + 12 * (groups["half"][0] in "pP")
    is_time = (hour <= 24) & (minute < 60) & (second <= 60)
    time = np.where(is_time, (hour * 3600 + minute * 60 + second) / 86_400, np.nan)
    if "first" in fields:
        first, middle = fields["first"], fields["middle"]
        # With dots, the day comes first in every country.
        month_first = np.nan * time if "dots" in groups else _days(year, first, middle) + time
        return [_days(year, middle, first) + time, month_first]
    if "quarter" in fields:
        return [_days(year, 3 * fields["quarter"] - 2, 0 * year + 1)] * 2
    month = fields["month"] if "month" in fields else 0 * year + MONTHS[groups["name"].casefold()]
    return [_days(year, month, fields.get("day", 0 * year + 1)) + time] * 2


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    start, end = (first.astype("datetime64[D]").astype(int) for first in (months, months + 1))
    exists = (year >= 1600) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(exists, start + day - 1, np.nan)
