"""A CSV, TSV, Excel or Parquet file as rows of cells, before any row is known to be the header."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from transferlab.datasets.user_files.names import name_key
from transferlab.errors import TransferlabError

Cell = str | float
"""A float where the file itself stores a number, so that its spelling cannot be misread."""
Grid = list[list[Cell]]

MOST_BYTES = 500 * 10**6
MOST_ROWS = 2_000_000
MOST_COLUMNS = 5000
HEADER_WITHIN = 30
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
ENCODINGS = ["utf-8", "windows-1252"]
DIALECTS: list[dict[str, Any]] = [
    *({"delimiter": mark, "skipinitialspace": True} for mark in "\t;,|"),
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
]


@dataclass(frozen=True)
class Grids:
    sheets: dict[str, Grid]
    separator: str = ""
    encoding: str = "utf-8"


def read_grids(path: Path, expected: Collection[str]) -> Grids:
    """`expected` column keys help to find a text file's separator."""
    if not path.is_file():
        raise TransferlabError(
            f"{path} is not a file" if path.exists() else f"{path} does not exist"
        )
    _require_at_most(path, path.stat().st_size, MOST_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        return _read_text(path, expected)
    if suffix in WORKBOOK_SUFFIXES:
        return Grids(_read_workbook(path))
    if suffix == ".parquet":
        return Grids({"": _read_parquet(path)})
    raise TransferlabError(f"{path}: a table must be a .csv, .tsv, .xlsx or .parquet file")


def _require_at_most(path: Path, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TransferlabError(f"{path} has more than {limit:,} {unit}, which is the limit")


def _read_text(path: Path, expected: Collection[str]) -> Grids:
    # A byte-order mark, else these in order. Guessing by statistics misreads short files.
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=ENCODINGS)
    text = decoded.unicode_markup
    if text is None or "\0" in text:
        raise TransferlabError(f"{path} is not readable as text; save it as CSV in UTF-8")
    csv.field_size_limit(MOST_BYTES)
    sample = text[:300_000]
    dialect = max(DIALECTS, key=lambda dialect: _fit(sample, dialect, expected))
    rows: Grid = []
    try:
        for row in islice(
            csv.reader(io.StringIO(text, newline=""), strict=True, **dialect), MOST_ROWS + 1
        ):
            _require_at_most(path, len(row), MOST_COLUMNS, "columns")
            rows.append(list(row))
    except csv.Error as error:
        raise TransferlabError(
            f"{path}, row {len(rows) + 1}: a quotation mark is misplaced or never closed ({error})"
        ) from error
    _require_at_most(path, len(rows), MOST_ROWS, "rows")
    return Grids({"": rows}, dialect["delimiter"], str(decoded.original_encoding))


def _fit(sample: str, dialect: dict[str, Any], expected: Collection[str]) -> tuple[float, ...]:
    """The expected names that one row shows, then the share of rows as wide as that one.

    On a tie more rows win, since a stray quotation mark between tabs would swallow some.
    """
    rows = [
        row for row in islice(csv.reader(io.StringIO(sample, newline=""), **dialect), 300) if row
    ]
    if not rows:
        return 0, 0, 0
    header = max(rows[:HEADER_WITHIN], key=lambda row: matches(row, expected))
    widths, named = Counter(map(len, rows)), matches(header, expected)
    width = len(header) if named else widths.most_common(1)[0][0]
    return (
        named,
        widths[width] / len(rows) if named or width > 1 else 0,
        width,
        len(rows) * (width > 1),
    )


def matches(row: Iterable[Cell], expected: Collection[str]) -> int:
    return len({name_key(cell) for cell in row} & set(expected))


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return "" if value != value else value  # NaN is how a data frame leaves a cell empty
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) < 2**53:
        return float(value)
    return "" if value is None else str(value)


def _read_workbook(path: Path) -> dict[str, Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            _require_at_most(path, unpacked, 2 * MOST_BYTES, "bytes once unpacked")
        with path.open("rb") as stream:
            workbook, grids = CalamineWorkbook.from_filelike(stream), {}
        for entry in workbook.sheets_metadata:
            if (entry.typ, entry.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
                sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=True)
                _require_at_most(path, sheet.width, MOST_COLUMNS, "columns")
                grids[entry.name] = [list(map(_cell, row)) for row in sheet.to_python(False)]
                _fill_merged(grids[entry.name], sheet.merged_cell_ranges or ())
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TransferlabError(f"{path} is not a readable workbook: {error}") from error
    return grids


def _fill_merged(grid: Grid, ranges: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A label that is merged down a column is stored once, but is meant for each of those rows."""
    for (top, left), (bottom, right) in ranges:
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]


def _read_parquet(path: Path) -> Grid:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        _require_at_most(path, file.metadata.num_rows, MOST_ROWS, "rows")
        _require_at_most(path, file.metadata.num_columns, MOST_COLUMNS, "columns")
        return grid_of(file.read().to_pydict())
    except (ArrowException, OSError) as error:
        raise TransferlabError(f"{path} is not a readable Parquet file: {error}") from error


def grid_of(columns: dict[Any, Any]) -> Grid:
    rows = zip(*columns.values(), strict=True)
    return [list(map(str, columns)), *(list(map(_cell, row)) for row in rows)]
