"""A table's cells, before any row is known to be the header."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from transferlab.datasets.user_files.cells import Cell, Cells
from transferlab.datasets.user_files.names import name_key
from transferlab.errors import TransferlabError

MOST = {"bytes": 500 * 10**6, "bytes once unpacked": 10**9, "rows": 2_000_000, "columns": 5000}
HEADER_WITHIN = 30
TOP_ROWS = 300
ENOUGH_COLUMNS = 60
Item = TypeVar("Item")


@dataclass(frozen=True)
class Grid:
    columns: list[Cells]
    names: list[str] | None = None
    """Where the format keeps them apart from the rows."""
    lengths: dict[int, int] = field(default_factory=dict)
    """For the top rows of a text file, how many cells each was written with."""
    separator: str = ""
    notices: tuple[str, ...] = ()
    code_page: str | None = None
    first_row: int = 2
    """With `names`, what messages call the first row. Most formats have a header above it."""

    def top(self) -> list[list[Cell]]:
        heads = (cells.take(slice(TOP_ROWS)).tolist() for cells in self.columns)
        return [list(row) for row in zip(*heads, strict=True)]


def require_within_limit(title: str, count: int, unit: str) -> None:
    if count > MOST[unit]:
        raise TransferlabError(f"{title} has more than {MOST[unit]:,} {unit}, which is the limit")


def outermost(columns: list[Item]) -> list[Item]:
    """Of a very wide table, the first and last columns are enough to tell what a row is."""
    half = ENOUGH_COLUMNS // 2
    return columns if len(columns) <= ENOUGH_COLUMNS else columns[:half] + columns[-half:]


def matches(row: Iterable[Cell], keys: Collection[str]) -> int:
    return len({name_key(cell) for cell in row} & set(keys))


def width_of(row: list[Cell] | list[str]) -> int:
    """Up to the last cell that holds anything."""
    width = len(row)
    while width and isinstance(last := row[width - 1], str) and not last.strip():
        width -= 1
    return width


def too_many_cells(title: str, row: int, count: int, width: int) -> TransferlabError:
    return TransferlabError(
        f"{title}, row {row + 1}: {count} cells, but the header has {width}. "
        "A cell that holds the separator needs quotation marks."
    )
