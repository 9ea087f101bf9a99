"""`transferlab predict`"""

import csv
import io
import sys
from pathlib import Path
from typing import Annotated

import typer


def predict(
    folder: Annotated[Path, typer.Argument(help="A folder that `compare` wrote.")],
    rows: Annotated[Path, typer.Argument(metavar="INPUT", help="A table, an image or a folder.")],
) -> None:
    """Label new data with the recommended model, as CSV on standard output."""
    from transferlab.pipeline.current_model import load
    from transferlab.report.tables import spreadsheet_text

    model = load(folder)
    answers = model.describe(rows)
    for notice in model.notices:
        print(notice, file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if "probability" in answers:
        answers["probability"] = answers["probability"].round(4)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(answers.columns)
    for row in answers.itertuples(index=False):
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
