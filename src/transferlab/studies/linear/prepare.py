"""The job that reads a table of tasks."""

from transferlab.datasets.reading import DatasetModule
from transferlab.jobs import Context, Job
from transferlab.storage import write_arrays


class ReadTasks(Job[None]):
    stage = "data"

    dataset: DatasetModule

    def run(self, context: Context) -> None:
        write_arrays(context.output / "rows.npz", **self.dataset.code.load(context.files))
