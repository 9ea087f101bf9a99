"""The job that counts a table's words and levels."""

from transferlab.datasets.table import Table
from transferlab.features.counts import Counts
from transferlab.studies.context import Context


def run(context: Context) -> None:
    Counts.of(Table.read(context.inputs["data"])).write(context.output)
