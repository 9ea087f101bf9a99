"""The job that reads a user's image folders."""

from pathlib import Path

from transferlab.datasets.user_files.images import read_examples
from transferlab.storage import write_arrays, write_json
from transferlab.studies.own.example_files import write_examples
from transferlab.studies.own.untyped import Context


def run(context: Context) -> None:
    folders = {context.files[name]: name for name in context.parameters["paths"]}
    paths, thumbnails, keys, examples = read_examples(list(folders))
    write_examples(context.output, examples)
    write_arrays(context.output / "thumbnails.npz", images=thumbnails, classes=keys)

    def portable(path: Path) -> list[str]:
        folder = next(folder for folder in folders if path.is_relative_to(folder))
        return [folders[folder], path.relative_to(folder).as_posix()]

    write_json(context.output / "paths.json", [portable(path) for path in paths])
