"""The job that reads a user's tables."""

from pathlib import Path

from transferlab.datasets.user_files.sheet import read_sheet
from transferlab.datasets.user_files.tables import read_examples, used_columns
from transferlab.datasets.user_files.totals import without_total_row
from transferlab.studies.context import Context
from transferlab.studies.own.example_files import write_examples


def run(context: Context) -> None:
    layout = context.parameters
    expected = [layout["label"], *used_columns(layout["columns"])]
    sheets = (
        read_sheet(context.files[path], expected, Path(path).as_posix().removeprefix("data/"))
        for path in layout["paths"]
    )
    target, *sources = map(without_total_row, sheets)
    table, examples = read_examples(target, sources, layout)
    table.write(context.output)
    write_examples(context.output, examples)
