"""The job that summarises a `linear-multi-task` study."""

from collections.abc import Sequence

from transferlab.jobs import Context
from transferlab.studies.linear.evaluate import TuneAndScore
from transferlab.studies.linear.prepare import ReadTasks
from transferlab.studies.summary import Summary


class LinearSummary(Summary):
    evaluations: Sequence[TuneAndScore]
    data: ReadTasks

    def run(self, context: Context) -> None:
        from transferlab.studies.linear.section import write_section

        write_section(self, context)
