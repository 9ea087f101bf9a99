"""A table of text, and its forms as CSV, Markdown and LaTeX. Cell text stays text in each."""

import csv
import io
import re
from dataclasses import dataclass

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
    "÷": r"$\div$",
    "▲": r"$\uparrow$",
    "▼": r"$\downarrow$",
    "≈": r"$\approx$",
}


@dataclass(frozen=True)
class TextTable:
    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    note: str = ""
    folded: bool = False
    """Long tables start closed on the page, and are only linked from the Markdown report."""

    def as_csv(self) -> str:
        stream = io.StringIO()
        rows = ([spreadsheet_text(cell) for cell in row] for row in [self.columns, *self.rows])
        csv.writer(stream, lineterminator="\n").writerows(rows)
        return stream.getvalue()

    def as_markdown(self) -> str:
        header, *rows = (" | ".join(map(markdown_text, row)) for row in [self.columns, *self.rows])
        rule = " | ".join(["---"] * len(self.columns))
        return "".join(f"| {line} |\n" for line in [header, rule, *rows])

    def as_latex(self) -> str:
        header, *rows = (
            " & ".join(map(_latex_text, row)) + r" \\" for row in [self.columns, *self.rows]
        )
        lines = [
            f"% Needs booktabs. {' '.join(f'{self.title}. {self.note}'.split())}",
            r"\begin{tabular}{l" + "r" * (len(self.columns) - 1) + "}",
            *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"],
        ]
        return "\n".join(lines) + "\n"


def spreadsheet_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    is_number = re.fullmatch(r"[+-]?\d*\.?\d+(e[+-]?\d+)?", cell)
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) and not is_number else cell


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
