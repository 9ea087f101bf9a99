"""A table as LaTeX that fits a page: long text is wrapped, and the rest turned, stacked or split.

It is plain `tabular`s with booktabs' rules, to go inside a paper's own `table` or stand alone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from transferlab.report.latex_text import BOLD, escaped, printable, width, words, wrapped
from transferlab.report.tables import TextTable

# In ems and lines of \footnotesize: what the `article` class has at each of 10, 11 and 12 points.
PAGE_WIDTH, PAGE_LINES = 38.0, 40
GAP = 0.9
NARROWEST_TEXT, NARROWEST_NAMES, NARROWEST_HEADING = 11.5, 13.0, 5.0
MOST_KEYS = 3


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False

    @property
    def width(self) -> float:
        return max(map(width, self.text.split("\n"))) * (BOLD if self.bold else 1)

    def lines(self, most: float) -> list[str]:
        if self.width <= most:
            return self.text.split("\n")
        return [line.strip() for line in wrapped(self.text, most / (BOLD if self.bold else 1))]

    def stacked(self) -> "Cell":
        """With a score's spread on a line of its own."""
        return Cell(re.sub(r"^([\d.]+)(±[\d.() ]*[\d)])(.*)", r"\1\3\n\2", self.text), self.bold)


Column = Sequence[Cell]
"""Its heading, and then its cells."""


def as_latex(table: TextTable) -> str:
    rows = [
        [Cell(printable(text), table.is_best(row, column)) for column, text in enumerate(cells)]
        for row, cells in enumerate([table.columns, *table.rows], -1)
    ]
    tabulars = [tabular for part in _layout(rows) for tabular in _tabulars(part)]
    blocks, is_tall = [text for text, _ in tabulars], sum(n for _, n in tabulars) > PAGE_LINES
    # A name may be longer than a line.
    legend = printable(f"{table.title}. {table.note}").split()
    chopped = (map(escaped, wrapped(word, PAGE_WIDTH / 2)) for word in legend)
    blocks.append(r"\raggedright " + " ".join(map(r"\allowbreak{}".join, chopped)))
    lines = [
        "% Needs booktabs.",
        *["% It may be taller than a page, so do not put it in a float."] * is_tall,
        r"\begingroup\footnotesize\centering\frenchspacing"
        rf"\setlength{{\tabcolsep}}{{{GAP / 2}em}}",
        "\\par\\medskip\n".join(blocks) + r"\par\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _layout(rows: Sequence[Sequence[Cell]]) -> list[list[Column]]:
    """The first form that keeps the table in one piece, or else its parts."""
    columns = list(zip(*rows, strict=True))
    turned = [[[Cell(""), *rows[0][1:]], *rows[1:]]] if _keys(columns) == 1 and rows[1:] else []
    stacked = [[cell.stacked() for cell in column] for column in columns]
    forms: list[Sequence[Column]] = [columns, *turned, stacked]
    return next((parts for parts in map(_parts, forms) if len(parts) == 1), _parts(columns))


def _keys(columns: Sequence[Column]) -> int:
    """How many of the first columns it takes to tell the rows apart."""
    for count in range(1, min(MOST_KEYS, len(columns) - 1) + 1):
        if len(set(zip(*columns[:count], strict=True))) == len(columns[0]):
            return count
    return 1


def _narrowest(columns: Sequence[Column], keys: int) -> list[float]:
    """Each column's width once its text is wrapped as far as stays readable."""
    found = []
    for number, (heading, *cells) in enumerate(columns):
        limit = NARROWEST_NAMES / keys**0.5 if number < keys else NARROWEST_TEXT
        parts = [min(heading.width, NARROWEST_HEADING), *map(width, words(heading.text))]
        found.append(min(limit, max([*parts, *(cell.width for cell in cells)])))
    return found


def _fits(widths: Sequence[float]) -> bool:
    return sum(widths) + GAP * (len(widths) - 1) <= PAGE_WIDTH


def _parts(columns: Sequence[Column]) -> list[list[Column]]:
    """The fewest parts of about equal size that fit. Each repeats the columns that name a row."""
    keys = _keys(columns)
    widths, others = _narrowest(columns, keys), range(keys, len(columns))
    for count in range(1, len(others) + 1):
        size = ceil(len(others) / count)
        parts = [[*range(keys), *others[n : n + size]] for n in range(0, len(others), size)]
        if size == 1 or all(_fits([widths[number] for number in part]) for part in parts):
            return [[columns[number] for number in part] for part in parts]
    return [list(columns)]


def _widths(columns: Sequence[Column]) -> list[float]:
    """Spare room goes to unwrapping the cells, and then the headings."""
    widths = _narrowest(columns, _keys(columns))
    for first_row in (1, 0):
        wanted = [max((cell.width for cell in column[first_row:]), default=0) for column in columns]
        lacking = [max(0, want - has) for want, has in zip(wanted, widths, strict=True)]
        by_need = sorted(range(len(columns)), key=lacking.__getitem__)
        for served, number in enumerate(by_need):
            spare = PAGE_WIDTH - sum(widths) - GAP * (len(widths) - 1)
            widths[number] += max(0, min(lacking[number] + 1e-9, spare / (len(columns) - served)))
    return widths


def _tabulars(columns: Sequence[Column]) -> Iterator[tuple[str, int]]:
    """One for each page that the rows take, with its height in lines."""
    widths = _widths(columns)
    sides = ["r" if n and _holds_numbers(column) else "l" for n, column in enumerate(columns)]

    def line(row: Sequence[Cell], level: str) -> tuple[str, int]:
        lines = [cell.lines(most) for cell, most in zip(row, widths, strict=True)]
        cells = map(_cell, lines, (cell.bold for cell in row), sides, level * len(row))
        height = max(map(len, lines))
        return " & ".join(cells) + r" \\" + r" \addlinespace[2pt]" * (height > 1), height

    first, *rows = zip(*columns, strict=True)
    heading, heading_height = line(first, "b")
    pages: list[list[str]] = [[]]
    heights = [heading_height]
    for text, lines in (line(row, "t") for row in rows):
        if pages[-1] and heights[-1] + lines > PAGE_LINES:
            pages.append([])
            heights.append(heading_height)
        pages[-1].append(text)
        heights[-1] += lines
    for page, height in zip(pages, heights, strict=True):
        start = rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}"
        rules = [r"\toprule", heading, r"\midrule", *page, r"\bottomrule"]
        yield "\n".join([start, *rules, r"\end{tabular}"]), height


def _holds_numbers(column: Column) -> bool:
    """Figures that differ in their marks line up on the left."""
    return all(
        cell.text.strip("+−%").replace(".", "").isdigit() for cell in column[1:] if cell.text
    )


def _cell(lines: list[str], bold: bool, side: str, level: str) -> str:
    texts = [rf"\textbf{{{escaped(line)}}}" if bold else escaped(line) for line in lines]
    if len(texts) == 1:
        return texts[0]
    if lines[-1].startswith("±"):
        texts[-1] = rf"{{\scriptsize {escaped(lines[-1])}}}"
    return rf"\begin{{tabular}}[{level}]{{@{{}}{side}@{{}}}}" + r"\\".join(texts) + r"\end{tabular}"
