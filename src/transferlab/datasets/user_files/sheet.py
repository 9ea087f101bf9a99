"""A user's table with its header found: named columns, and each row's number in the file."""

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from transferlab.datasets.user_files.grids import (
    HEADER_WITHIN,
    Cell,
    Grid,
    grid_of,
    matches,
    read_grids,
)
from transferlab.datasets.user_files.names import listed, name_key, tidy
from transferlab.errors import TransferlabError

Given = Any
"""A path, a data frame, a dictionary of lists or of one row's cells, or a list of dictionaries or
of one column's texts."""


@dataclass(frozen=True)
class Sheet:
    title: str
    names: dict[str, str]
    """Each column's key, and its name as written."""
    columns: dict[str, list[Cell]]
    row_numbers: list[int]
    notices: list[str] = field(default_factory=list)
    separator: str = ""

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self.columns

    def __getitem__(self, name: str) -> list[Cell]:
        self.require(name)
        return self.columns[name_key(name)]

    def require(self, *names: str) -> None:
        if absent := [name for name in names if name not in self]:
            present = listed(self.names.values(), 40)
            raise TransferlabError(
                f"{self.title} has no column {listed(absent)}; its columns are {present}"
            )

    def place(self, row: int, name: str) -> str:
        return f"{self.title}, row {self.row_numbers[row]}, column {name!r}"


def given_sheet(
    given: Given, expected: Collection[str], name: str, title: str | None = None
) -> Sheet:
    """A file is called by its `title` or path, and anything else by `name`."""
    if isinstance(given, str | os.PathLike):
        return read_sheet(Path(given), expected, title)
    import pandas as pd

    one_row = isinstance(given, dict) and all(map(pd.api.types.is_scalar, given.values()))
    frame = pd.DataFrame([given] if one_row else given)
    if list(frame.columns) == [0] and len(expected) == 1:
        frame.columns = list(expected)
    cells = frame.astype(object).where(frame.notna(), None).to_dict("list")
    return sheet_of(grid_of(cells), title or name, keep_blank=True)


def read_sheet(path: Path, expected: Collection[str] = (), title: str | None = None) -> Sheet:
    """`expected` names columns that the header is likely to have."""
    keys, title = {name_key(name) for name in expected}, title or str(path)
    file = read_grids(path, keys)
    grids = {name: grid for name, grid in file.sheets.items() if any(map(_width, grid))}
    if not grids:
        raise TransferlabError(f"{title} is empty")
    scores = {
        name: max(matches(row, keys) for row in grid[:HEADER_WITHIN])
        for name, grid in grids.items()
    }
    best = [name for name in grids if scores[name] == max(scores.values())]
    if len(best) > 1:
        raise TransferlabError(
            f"{title}: the table could be any of the sheets {listed(best)}; keep one"
        )
    sheet = sheet_of(grids[best[0]], title, keys)
    if len(grids) > 1:
        sheet.notices.append(f"{title}: only the sheet {best[0]!r} is read.")
    if not file.encoding.startswith("utf"):
        sheet.notices.append(
            f"{title} is not in UTF-8, and is read as {file.encoding}. If any letter looks wrong, "
            "save it as CSV in UTF-8."
        )
    return replace(sheet, separator=file.separator)


def sheet_of(grid: Grid, title: str, keys: Collection[str] = (), keep_blank: bool = False) -> Sheet:
    start = 0 if keep_blank else _header_row(grid, keys)
    header, notices = [name_key(cell) for cell in grid[start]], []
    if any(map(_width, grid[:start])):
        notices.append(f"{title}: row {start + 1} is the header; the text above it is not used.")
    rows, numbers, repeats = [], [], []
    for number, row in enumerate(grid[start + 1 :], start + 2):
        if _width(row) > len(header):
            raise TransferlabError(
                f"{title}, row {number}: {_width(row)} cells, but the header has {len(header)}. "
                "A cell that holds the separator needs quotation marks."
            )
        if len(header) > 1 and row == grid[start]:
            repeats.append(number)
        # In a table of one column, an empty cell is still a row.
        elif _width(row) or keep_blank or len(row) == len(header) == 1:
            rows.append(row)
            numbers.append(number)
    if repeats:
        notices.append(f"{title}: the header is repeated, and skipped, in rows {listed(repeats)}.")
    if not rows:
        raise TransferlabError(f"{title} has a header but no rows")
    if blank := numbers[-1] - start - 1 - len(rows) - len(repeats):
        notices.append(f"{title}: {blank} blank rows are skipped.")
    names, columns = dict[str, str](), {}
    for index, key in enumerate(header):
        cells = [row[index] if index < len(row) else "" for row in rows]
        if key in names:
            raise TransferlabError(f"{title} has two columns called {names[key]!r}; rename one")
        if key or _width(cells):
            key = key or f"unnamed {index + 1}"
            names[key], columns[key] = tidy(grid[start][index]) or key, cells
    return Sheet(title, names, columns, numbers, notices)


def _width(row: list[Cell]) -> int:
    """Up to the last cell that holds anything."""
    width = len(row)
    while width and isinstance(last := row[width - 1], str) and not last.strip():
        width -= 1
    return width


def _header_row(grid: Grid, keys: Collection[str]) -> int:
    """The first row that shows most expected names; failing that, the first as wide as the data."""
    filled = [index for index, row in enumerate(grid[:1000]) if _width(row)] or [0]
    usual = Counter(_width(grid[index]) for index in filled).most_common(1)[0][0]
    top = filled[:HEADER_WITHIN]
    wide = next((index for index in top if _width(grid[index]) >= usual), top[0])
    # Below the first full row, an expected name is only a value that happens to look like one.
    candidates = [index for index in top if index <= wide + 1]
    return max(candidates, key=lambda index: (matches(grid[index], keys), index == wide))
