"""The job that summarises a `multi-task` study."""

from collections.abc import Sequence

from transferlab.jobs import Context
from transferlab.studies.multitask.evaluate import AnnotatedEvaluation
from transferlab.studies.multitask.prepare import ReadAnnotated
from transferlab.studies.summary import Summary


class MultiTaskSummary(Summary):
    evaluations: Sequence[AnnotatedEvaluation]
    data: ReadAnnotated

    def run(self, context: Context) -> None:
        from transferlab.studies.multitask.section import write_section

        write_section(self, context)
