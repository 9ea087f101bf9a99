"""The job that makes the training and test arrays of an annotated image set."""

from transferlab.datasets.reading import DatasetModule
from transferlab.jobs import Context, Job
from transferlab.storage import write_arrays, write_json


class ReadAnnotated(Job[None]):
    stage = "data"

    dataset: DatasetModule

    def run(self, context: Context) -> None:
        parts = self.dataset.code.load(context.files)
        for part, arrays in parts.items():
            write_arrays(context.output / f"{part}.npz", **arrays)
        write_json(
            context.output / "sizes.json", {part: len(parts[part]["images"]) for part in parts}
        )
