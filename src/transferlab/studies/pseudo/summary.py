"""The job that summarises a `pseudo-tasks` study."""

from collections.abc import Sequence

from transferlab.jobs import Context
from transferlab.studies.pseudo.evaluate import TrainAndScore
from transferlab.studies.pseudo.generate import Generator
from transferlab.studies.pseudo.prepare import ReadPictures
from transferlab.studies.summary import Summary


class PseudoTaskSummary(Summary):
    evaluations: Sequence[TrainAndScore]
    data: ReadPictures
    generator: Generator

    def run(self, context: Context) -> None:
        from transferlab.studies.pseudo.section import write_section

        write_section(self, context)
