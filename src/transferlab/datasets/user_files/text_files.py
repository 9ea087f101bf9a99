"""CSV and TSV files."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.grids import (
    HEADER_WITHIN,
    MOST,
    TOP_ROWS,
    Grid,
    matches,
    require_within_limit,
    too_many_cells,
    width_of,
)
from transferlab.errors import TransferlabError

# Unicode, and the code pages in which Windows saves CSV.
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
CODE_PAGES = (
    *(f"cp{page}" for page in (1252, 1250, 1251, *range(1253, 1259), 874, 932, 949)),
    "gb18030",
    "big5",
)
SAMPLE_BYTES = 300_000
BLOCK_BYTES = 2**22


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def rows(self, text: str) -> Iterator[list[str]]:
        csv.field_size_limit(MOST["bytes"])
        return csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.separator,
            skipinitialspace=self.quoted,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )

    def well_quoted(self, content: bytes) -> int:
        """How far it goes before a cell opens with a quotation mark and does not end with one."""
        if not self.quoted or b'"' not in content:
            return len(content)
        ends = rf"{self.separator}\r\n"
        cell = rf'(?<![^{ends}])"(?:[^"]++|"")*+" *+(?![^{ends}])'
        found = re.match(rf'(?:[^"]++|{cell}|(?<=[^{ends}])")*+'.encode(), content)
        return found.end() if found else 0

    def without_padding(self, content: bytes) -> bytes:
        """Arrow would take a quotation mark after a space for part of the cell."""
        is_padded = f"{self.separator} ".encode() in content[:SAMPLE_BYTES]
        if not (self.quoted and is_padded and b'"' in content):
            return content
        cell = rf'(?<![^{self.separator}\r\n]) *+("(?:[^"]++|"")*+")'
        return re.sub(cell.encode(), rb"\1", content)


DIALECTS = (*map(Dialect, "\t;,|"), Dialect("\t", quoted=False))


def read_text_file(
    path: Path, title: str, keys: Collection[str], encoding: str | None, code_page: str | None
) -> Grid:
    """The `keys` of the columns that are expected help to find the separator."""
    content, notices, page = read_utf_8(path, title, encoding, code_page)
    sample = content[:SAMPLE_BYTES].decode(errors="ignore")
    dialect = max(DIALECTS, key=lambda dialect: _fit(sample, dialect, keys))
    content = dialect.without_padding(content)
    if (end := dialect.well_quoted(content)) < len(content):
        row = sum(1 for _ in dialect.rows(content[: end + 1].decode()))
        raise TransferlabError(f"{title}, row {row}: a quotation mark is misplaced or never closed")
    top = list(islice(dialect.rows(sample), TOP_ROWS))
    if not any(top):
        raise TransferlabError(f"{title} is empty")
    columns = _columns(content, title, dialect, [len(row) for row in top if row])
    lengths = {index: len(row) for index, row in enumerate(top[:-1] or top)}
    return Grid(columns, None, lengths, dialect.separator, notices, page)


def read_utf_8(
    path: Path, title: str, encoding: str | None, code_page: str | None
) -> tuple[bytes, tuple[str, ...], str | None]:
    """A text file's content in UTF-8, notices, and the code page that it was in, if any.

    `code_page` is the only one to consider beside Unicode, since a few words do not show theirs.
    """
    content = path.read_bytes()
    pages = [page for page in CODE_PAGES if page == code_page] or CODE_PAGES
    found = (
        encoding
        or chardet.detect(
            content,
            include_encodings=[*UNICODE, *pages],
            no_match_encoding=pages[0],
            max_bytes=len(content) or 1,
        )["encoding"]
    )
    content = _as_utf_8(content, title, found)
    page = codecs.lookup(str(found)).name
    notice = (
        f"{title} is not in UTF-8, and is read as {found}. If any letter looks wrong, "
        "give --encoding, or save it in UTF-8."
    )
    notices = (notice,) * (not encoding and page not in UNICODE and not content.isascii())
    return content, notices, page if page in CODE_PAGES else None


def _as_utf_8(content: bytes, title: str, encoding: str | None) -> bytes:
    try:
        text = content.decode(encoding) if encoding else "\0"
    except LookupError as error:
        raise TransferlabError(f"--encoding: there is no encoding called {encoding!r}") from error
    except UnicodeError as error:
        raise TransferlabError(
            f"{title} is not in {encoding}; check --encoding ({error})"
        ) from error
    if "\0" in text:
        raise TransferlabError(f"{title} is not readable as text; save it as CSV in UTF-8")
    is_plain = text.isascii() and len(text) == len(content)
    return content if is_plain else text.lstrip("\ufeff").encode()


def _fit(sample: str, dialect: Dialect, keys: Collection[str]) -> tuple[float, ...]:
    """The expected names that one row shows, then the share of rows as wide as that one.

    On a tie more rows win, since a stray quotation mark between tabs would swallow some.
    """
    rows = [row for row in islice(dialect.rows(sample), TOP_ROWS) if row]
    if not rows:
        return (0,)
    header = max(rows[:HEADER_WITHIN], key=lambda row: matches(row, keys))
    widths, named = Counter(map(len, rows)), matches(header, keys)
    width = len(header) if named else widths.most_common(1)[0][0]
    if width == 1:
        return named, widths[width] / len(rows) if named else 0, width
    content = dialect.without_padding(sample.encode())
    # The sample may end within a cell, so its own end proves nothing.
    is_sound = dialect.well_quoted(content) >= min(len(content), SAMPLE_BYTES // 2)
    return named, widths[width] / len(rows), width, len(rows), is_sound


def _columns(content: bytes, title: str, dialect: Dialect, lengths: list[int]) -> list[Cells]:
    """Arrow splits the rows of the usual length, and hands back the others to be fitted in."""
    usual, widest = Counter(lengths).most_common(1)[0][0], max(lengths[:HEADER_WITHIN])
    require_within_limit(title, widest := max(usual, widest), "columns")
    if b'"' not in content:
        require_within_limit(title, content.count(b"\n") - 1, "rows")
    names, uneven = list(map(str, range(usual))), dict[int, str]()

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=BLOCK_BYTES, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quoted and '"',
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid as error:
        raise TransferlabError(f"{title} has a row of more than {BLOCK_BYTES:,} bytes") from error
    count = len(table) + len(uneven)
    require_within_limit(title, count - 1, "rows")
    columns = table.columns
    del table
    if not uneven:
        return [Cells(columns.pop(0).combine_chunks()) for _ in names]
    rows = [next(dialect.rows(text), []) for text in uneven.values()]
    for index, row in zip(uneven, rows, strict=True):
        if width_of(row) > widest:
            raise too_many_cells(title, index, width_of(row), widest)
    order = np.argsort(np.r_[np.delete(np.arange(count), list(uneven)), list(uneven)], stable=True)
    found = []
    for index in range(widest):
        even = columns.pop(0).chunks if columns else [pa.repeat("", count - len(rows))]
        others = pa.array([row[index] if index < len(row) else "" for row in rows], pa.string())
        found.append(Cells(pa.concat_arrays([*even, others]).take(order)))
    return found
