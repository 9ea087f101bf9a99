"""The job that makes the training and test arrays of an annotated image set."""

from transferlab.datasets.named import Dataset
from transferlab.jobs import Context, Job
from transferlab.storage import write_arrays, write_json


class ReadAnnotated(Job):
    stage = "data"

    dataset: Dataset

    def run(self, context: Context) -> None:
        parts = self.dataset.code.load(context.files)
        for part, arrays in parts.items():
            write_arrays(context.output / f"{part}.npz", **arrays)
        write_json(
            context.output / "sizes.json", {part: len(parts[part]["images"]) for part in parts}
        )
