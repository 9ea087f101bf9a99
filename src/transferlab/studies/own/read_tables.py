"""The job that reads a user's tables."""

from pathlib import Path

from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.tables import read_with_layout
from transferlab.studies.own.example_files import write_examples
from transferlab.studies.own.untyped import Context


def run(context: Context) -> None:
    settings = dict(context.parameters)
    paths = settings.pop("paths")
    target, *sources = (context.files[path] for path in paths)
    titles = [Path(path).as_posix().removeprefix("data/") for path in paths]
    table, examples = read_with_layout(target, sources, Layout.model_validate(settings), titles)
    table.write(context.output)
    write_examples(context.output, examples)
