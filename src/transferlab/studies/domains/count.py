"""The job that counts a table's words and levels."""

from transferlab.features.counts import Counts
from transferlab.features.table import Table
from transferlab.studies.context import Context


def run(context: Context) -> None:
    Counts.of(Table.read(context.inputs["data"])).write(context.output)
