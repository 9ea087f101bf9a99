"""Numbers as people write them: with a decimal point or comma, grouped or not, with a unit sign."""

import math
import re
import unicodedata

import numpy as np

from transferlab.datasets.user_files.grids import Cell
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.errors import TransferlabError

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?", "."}
_UNITS = re.compile(r"[$€£¥%]|^'")
_SPELLINGS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '\u2019]\d{{3}})+)"
        rf"(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    )
    for decimal, grouping in ((".", ","), (",", "."))
}


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in MISSING


def readings(cell: Cell) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    if isinstance(cell, float):
        return {".": cell, ",": cell} if math.isfinite(cell) else {}
    if len(cell) > 40:
        return {}
    text = " ".join(_UNITS.sub("", unicodedata.normalize("NFKC", cell)).split()).lower()
    text = re.sub(r"^(.*\d)-$", r"-\1", text.replace("−", "-"))
    text = re.sub(r"^\((.*)\)$", r"-\1", text).replace("- ", "-")
    found = {
        mark: float(re.sub(rf"[^\d{mark}e+-]", "", text).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }
    unit = 100 if "%" in cell else 1  # as a workbook stores it
    return {mark: value / unit for mark, value in found.items() if math.isfinite(value)}


def numeric_share(cells: list[Cell]) -> float:
    present = [cell for cell in cells[:: 1 + len(cells) // 2000] if not is_missing(cell)]
    return sum(bool(readings(cell)) for cell in present) / len(present) if present else 0.0


def read_numbers(sheet: Sheet, name: str) -> np.ndarray:
    """The column as floats, with NaN where a value is missing."""
    cells = sheet[name]
    known = {cell: readings(cell) for cell in dict.fromkeys(cells) if not is_missing(cell)}
    marks = {".", ","}
    for cell, values in known.items():
        if not marks & values.keys():
            problem = (
                "has another decimal mark than the rows above" if values else "is not a number"
            )
            raise TransferlabError(f"{sheet.place(cells.index(cell), name)}: {cell!r} {problem}")
        marks &= values.keys()
    doubtful = [cell for cell, values in known.items() if len(set(values.values())) > 1]
    if len(marks) > 1 and doubtful:
        marks = _marks_elsewhere(sheet)
        # With nothing to go by, 1.234 is what a program writes, except where semicolons are usual.
        unclear = sheet.separator == ";" or any("," in str(cell) for cell in doubtful)
        if len(marks) > 1 or (not marks and unclear):
            place = sheet.place(cells.index(doubtful[0]), name)
            raise TransferlabError(
                f"{place}: {doubtful[0]!r} could have decimals "
                "or thousands. Save the numbers without thousands separators, or as .xlsx."
            )
    mark = max(marks, default=".")
    return np.array([known[cell][mark] if cell in known else np.nan for cell in cells])


def _marks_elsewhere(sheet: Sheet) -> set[str]:
    numeric = (cells for cells in sheet.columns.values() if numeric_share(cells[:200]) == 1)
    each = (readings(cell) for cells in numeric for cell in cells[:200])
    return {mark for values in each if len(values) == 1 for mark in values}
