"""The jobs that read a user's tables or image folders."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from transferlab.comparison.pictures import Pictures
from transferlab.datasets.files import Local
from transferlab.datasets.image_files import ImageFiles, store_images
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Layout
from transferlab.jobs import Context, Job
from transferlab.storage import read_arrays, read_json, write_arrays, write_json
from transferlab.studies.compare.example_files import stored_examples, write_examples, write_places

WHITE = "white.json"


class Read(Job):
    stage = "data"

    target: Local | None
    sources: Sequence[Local]
    unlabelled: Local | None

    @property
    def files(self) -> list[Local]:
        return [file for file in (self.target, *self.sources, self.unlabelled) if file]

    def paths(self, context: Context) -> tuple[Path | None, list[Path], Path | None]:
        target, unlabelled = (
            context.files[file.name] if file else None for file in (self.target, self.unlabelled)
        )
        return target, [context.files[file.name] for file in self.sources], unlabelled


class ReadTables(Read):
    layout: Layout

    def run(self, context: Context) -> None:
        from transferlab.datasets.user_files.tables import read_with_layout

        target, sources, unlabelled = self.paths(context)
        titles = [Path(file.name).as_posix().removeprefix("data/") for file in self.files]
        table, examples = read_with_layout(target, sources, self.layout, titles, unlabelled)
        table.write(context.output)
        write_examples(context.output, examples)
        write_places(context.output, examples, examples.labelled)


class ReadImages(Read):
    def run(self, context: Context) -> None:
        pictures, output = Pictures.read(*self.paths(context)), context.output
        Table.of(len(pictures.images)).write(output)
        write_examples(output, pictures.examples)
        write_places(output, pictures.examples, pictures.examples.labelled)
        write_arrays(output / "classes.npz", classes=pictures.classes)
        write_json(output / WHITE, pictures.white)
        store_images(pictures.images, output, context.files)


def stored_white(folder: Path) -> float:
    """As `Pictures.white`, or 0 for tables."""
    return float(read_json(folder / WHITE)) if (folder / WHITE).exists() else 0.0


def stored_pictures(folder: Path, files: Mapping[str, Path]) -> Pictures:
    classes = read_arrays(folder / "classes.npz")["classes"]
    return Pictures(ImageFiles.read(folder, files), classes, stored_examples(folder))
