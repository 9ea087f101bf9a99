"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.grids import (
    HEADER_WITHIN,
    MOST,
    Grid,
    matches,
    require_within_limit,
)
from transferlab.datasets.user_files.names import listed
from transferlab.datasets.user_files.words import NO_STORED_VALUE
from transferlab.errors import TransferlabError

# Calamine holds every cell of the rectangle round a sheet's content, the empty ones too.
MOST_EMPTY_CELLS = 3_000_000
_CELL = rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]+)(\d+)"'
_FILLED = re.compile(_CELL + rb"[^>]*(?<!/)>(?!</)")
_FORMULA = re.compile(
    _CELL
    + rb"([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v\b[^>]*>([^<]*))?"
)
Position = tuple[int, int]


def read_workbook(path: Path, title: str, keys: Collection[str]) -> Grid:
    """Of its visible sheets, the one that shows the most of the expected columns' `keys`."""
    try:
        grids = {name: grid for name, grid in _sheets(path, title) if grid.columns}
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
        raise TransferlabError(f"{title} is not a readable workbook: {error}") from error
    if not grids:
        raise TransferlabError(f"{title} is empty")
    scores = {
        name: max(matches(row, keys) for row in grid.top()[:HEADER_WITHIN])
        for name, grid in grids.items()
    }
    best, *rivals = (name for name in grids if scores[name] == max(scores.values()))
    if rivals:
        raise TransferlabError(
            f"{title}: the table could be any of the sheets {listed([best, *rivals])}; keep one"
        )
    notice = f"{title}: only the sheet {best!r} is read."
    return replace(grids[best], notices=(notice,) * (len(grids) > 1))


def _sheets(path: Path, title: str) -> Iterator[tuple[str, Grid]]:
    parts = _sheet_parts(path, title) if zipfile.is_zipfile(path) else {}
    with path.open("rb") as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
    for entry in workbook.sheets_metadata:
        if (entry.typ, entry.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
            uncalculated = []
            if entry.name in parts:
                with zipfile.ZipFile(path) as archive:
                    content = archive.read(parts[entry.name])
                    is_stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
                _refuse_far_cell(content, f"{title}, sheet {entry.name!r}")
                uncalculated = _uncalculated(content, is_stale)
            merges = path.suffix.lower() != ".ods"
            sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=merges)
            require_within_limit(title, sheet.width, "columns")
            merged = sheet.merged_cell_ranges if merges else []
            yield entry.name, _grid(sheet, merged, uncalculated)


def _sheet_parts(path: Path, title: str) -> dict[str, str]:
    """Where each sheet is in an .xlsx archive."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        require_within_limit(title, unpacked, "bytes once unpacked")
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].lstrip("/") for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("xl/")
        for sheet in sheets
        for key, link in sheet.attrib.items()
        if key.endswith("}id") and link in targets
    }


def _column_index(letters: bytes) -> int:
    return int(sum((code - 64) * 26**place for place, code in enumerate(reversed(letters)))) - 1


def _refuse_far_cell(content: bytes, title: str) -> None:
    if not (cells := _FILLED.findall(content)):
        return
    index_of = {letters: _column_index(letters) for letters in {letters for letters, _ in cells}}
    columns = np.array([index_of[letters] + 1 for letters, _ in cells])
    rows = np.array([int(number) for _, number in cells])
    is_wide = columns.max() > MOST["columns"] > 4 * np.median(columns)
    if is_wide or rows.max() * columns.max() > MOST_EMPTY_CELLS + 20 * len(cells):
        distances = np.maximum(rows / np.median(rows), columns / np.median(columns))
        raise TransferlabError(
            f"{title}: cell {b''.join(cells[distances.argmax()]).decode()} holds something, if "
            "only a space, far from the table. Delete it, and save the workbook again."
        )


def _uncalculated(content: bytes, is_stale: bool) -> list[Position]:
    """Calamine gives a formula with no stored value as an empty cell."""
    formulas = _FORMULA.findall(content) if re.search(rb"<(\w+:)?f\b", content) else []
    # Some programs store 0 for every formula, and ask Excel to calculate on opening.
    placeholders = is_stale and all(value == b"0" for *_, value in formulas)
    return [
        (int(number) - 1, _column_index(letters))
        for letters, number, attributes, value in formulas
        if placeholders or not (value or b't="str"' in attributes)
    ]


def _grid(
    sheet: CalamineSheet, merged: Iterable[tuple[Position, Position]], uncalculated: list[Position]
) -> Grid:
    rows: list[list[Any]] = sheet.to_python(False, preserve_errors=True)
    width = max([*map(len, rows[:1]), *(column + 1 for _, column in uncalculated)], default=0)
    height = max([len(rows), *(row + 1 for row, _ in uncalculated)])
    columns = [
        [cell.value if isinstance(cell, CellError) else cell for cell in column]
        + [""] * (height - len(rows))
        for column in zip(*rows, strict=True)
    ]
    columns += [[""] * height for _ in range(width - len(columns))]
    for row, column in uncalculated:
        columns[column][row] = NO_STORED_VALUE
    # A label that is merged down a column is stored once, but is meant for each of those rows.
    for (top, left), (bottom, right) in merged:
        if left == right and top < height and left < width:
            end = min(bottom + 1, height)
            columns[left][top:end] = [columns[left][top]] * (end - top)
    cells = list(map(Cells.of, columns))
    return Grid([] if all(column.empty.all() for column in cells) else cells)
