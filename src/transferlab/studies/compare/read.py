"""The jobs that read a user's tables or image folders."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from transferlab.comparison.pictures import Pictures
from transferlab.datasets.files import Local
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Layout
from transferlab.storage import read_arrays, read_json, write_arrays, write_json
from transferlab.studies.compare.example_files import stored_examples, write_examples
from transferlab.studies.jobs import Context, Job


class ReadTables(Job):
    stage = "data"

    files: Sequence[Local]
    """The target, then the sources."""
    layout: Layout

    def run(self, context: Context) -> None:
        from transferlab.datasets.user_files.tables import read_with_layout

        target, *sources = (context.files[file.name] for file in self.files)
        titles = [Path(file.name).as_posix().removeprefix("data/") for file in self.files]
        table, examples = read_with_layout(target, sources, self.layout, titles)
        table.write(context.output)
        write_examples(context.output, examples)


class ReadImages(Job):
    stage = "data"

    files: Sequence[Local]

    def run(self, context: Context) -> None:
        folders, output = [context.files[file.name] for file in self.files], context.output
        pictures = Pictures.read(folders)
        Table.of(len(pictures.paths)).write(output)
        write_examples(output, pictures.examples)
        write_arrays(
            output / "thumbnails.npz", images=pictures.thumbnails, classes=pictures.classes
        )
        paths = [
            [self.files[domain].name, path.relative_to(folders[domain]).as_posix()]
            for path, domain in zip(pictures.paths, pictures.examples.domains, strict=True)
        ]
        write_json(output / "pictures.json", {"paths": paths, "whites": pictures.whites})


def stored_pictures(folder: Path, files: Mapping[str, Path]) -> Pictures:
    """Their paths lead somewhere only if `files` has the image folders."""
    about, arrays = read_json(folder / "pictures.json"), read_arrays(folder / "thumbnails.npz")
    paths = [files.get(top, Path(top)) / rest for top, rest in about["paths"]]
    examples = stored_examples(folder)
    return Pictures(paths, arrays["images"], arrays["classes"], about["whites"], examples)
