"""The job that counts a table's words and levels."""

from transferlab.datasets.table import Table
from transferlab.studies.jobs import Context, Job


class CountWords(Job):
    stage = "features"

    data: Job
    """Any job that has written a `Table`."""

    def run(self, context: Context) -> None:
        from transferlab.features.counts import Counts

        Counts.of(Table.read(context.folders[self.data])).write(context.output)
