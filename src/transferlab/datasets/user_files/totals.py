"""The row of sums that often ends a spreadsheet. As an example it would wreck a regression."""

import math
import re
from dataclasses import replace

from transferlab.datasets.user_files.grids import Cell
from transferlab.datasets.user_files.names import name_key
from transferlab.datasets.user_files.numbers import is_missing, readings
from transferlab.datasets.user_files.sheet import Sheet

_TOTAL = re.compile(r"(grand )?(total|sum)\w{0,2}:?")
# A spreadsheet adds the numbers before it rounds them for show.
ROUNDING = 1e-3


def without_total_row(sheet: Sheet) -> Sheet:
    """Its last row goes if it holds a column's sum, and also says so or has an unusual gap."""
    columns = sheet.columns.values()
    stands_out = any(
        _TOTAL.fullmatch(name_key(cells[-1]))
        or (is_missing(cells[-1]) and not any(map(is_missing, cells[:-1])))
        for cells in columns
    )
    if not stands_out or not any(map(_ends_in_its_sum, columns)):
        return sheet
    notice = f"{sheet.title}: row {sheet.row_numbers[-1]} holds totals, and is skipped."
    return replace(
        sheet,
        columns={key: cells[:-1] for key, cells in sheet.columns.items()},
        row_numbers=sheet.row_numbers[:-1],
        notices=[*sheet.notices, notice],
    )


def _ends_in_its_sum(cells: list[Cell]) -> bool:
    for mark, total in readings(cells[-1]).items():
        values = [readings(cell).get(mark, 0.0) for cell in cells[:-1]]
        if (
            total
            and sum(map(bool, values)) >= 3
            and math.isclose(total, sum(values), rel_tol=ROUNDING)
        ):
            return True
    return False
