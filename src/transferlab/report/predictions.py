"""A model's answers as CSV, in which a user's text stays text."""

from __future__ import annotations

from typing import TYPE_CHECKING, TextIO

from transferlab.report.tables import spreadsheet_text

if TYPE_CHECKING:
    import pandas as pd


def write_predictions(answers: pd.DataFrame, stream: TextIO, are_classes: bool) -> None:
    """Takes what `Model.describe` gives."""
    answers = answers.copy(deep=False)
    for name, column in answers.items():
        if column.dtype.kind == "f" and are_classes:
            answers[name] = column.round(4)
        elif column.dtype.kind == "O":
            texts = (cell for cell in column.unique() if isinstance(cell, str))
            safe = {text: escaped for text in texts if (escaped := spreadsheet_text(text)) != text}
            answers[name] = column.map(safe).fillna(column) if safe else column
    header = list(map(spreadsheet_text, answers.columns))
    answers.to_csv(stream, header=header, index=False, lineterminator="\n")
