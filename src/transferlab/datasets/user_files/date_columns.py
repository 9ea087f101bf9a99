"""A column of a sheet as dates."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.user_files.dates import date_features, read_dates
from transferlab.datasets.user_files.layout import Dates
from transferlab.datasets.user_files.number_columns import is_word
from transferlab.datasets.user_files.sheet import Sheet


def date_numbers(sheet: Sheet, name: str, settings: Dates) -> list[np.ndarray]:
    found = read_dates(sheet[name])
    keys, codes = sheet[name].take(found.strays).keys
    for code, key in enumerate(keys):
        if not is_word(key):
            row = found.strays[np.argmax(codes == code)]
            raise sheet.fault(row, name, "is not a date, or not in the order of the other rows")
    if any(keys):
        sheet.notices.append(f"{sheet.title}: in {name!r}, words count as missing dates.")
    if not len(doubtful := found.doubtful):
        return date_features(found.days, settings.hours)
    if order := _order_shown(sheet) or settings.order:
        return date_features(found.by_order[order], settings.hours)
    raise sheet.fault(
        doubtful[0],
        name,
        "could have the day or the month first. Write the dates like 2026-03-04, or save the "
        "table as .xlsx.",
    )


def settings_of(sheets: Sequence[Sheet], name: str) -> Dates:
    holders = [sheet for sheet in sheets if name in sheet]
    readings = [read_dates(sheet[name].sample) for sheet in holders]
    orders = [
        next(iter(found.by_order)) if len(found.by_order) == 1 else _order_shown(sheet)
        for sheet, found in zip(holders, readings, strict=True)
    ]
    hours = bool((readings[0].days % 1 > 0).any())
    return Dates.model_validate({"order": next(filter(None, orders), None), "hours": hours})


def has_open_order(sheets: Sequence[Sheet], name: str) -> bool:
    """Whether some date could have the day or the month first, and no file shows which."""
    readings = (read_dates(sheet[name]) for sheet in sheets if name in sheet)
    return not settings_of(sheets, name).order and any(len(found.doubtful) for found in readings)


def _order_shown(sheet: Sheet) -> str | None:
    """By the sheet's columns of dates, if they agree."""
    readings = [read_dates(cells.sample) for cells in sheet.columns.values() if cells.text]
    orders = {
        order for r in readings if r.share > 0.9 and len(r.by_order) == 1 for order in r.by_order
    }
    return orders.pop() if len(orders) == 1 else None
