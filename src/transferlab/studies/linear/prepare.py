"""The job that reads a table of tasks."""

from transferlab.datasets.named import Dataset
from transferlab.jobs import Context, Job
from transferlab.storage import write_arrays


class ReadTasks(Job):
    stage = "data"

    dataset: Dataset

    def run(self, context: Context) -> None:
        write_arrays(context.output / "rows.npz", **self.dataset.code.load(context.files))
