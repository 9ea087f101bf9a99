"""The job that summarises a `few-shot` study."""

from collections.abc import Sequence

from transferlab.jobs import Context
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.prepare import ReadExamples
from transferlab.studies.fewshot.solver import Solver
from transferlab.studies.summary import Summary


class FewShotSummary(Summary):
    evaluations: Sequence[SolveEpisodes]
    tasks: Sequence[DrawEpisodes]
    sets: Sequence[ReadExamples]
    solvers: Sequence[Solver]
    """Those of the evaluations, whose encoders and vectors the report shows."""
    validation: DrawEpisodes | None
    pretrain_on: str | None

    @property
    def first_seed(self) -> list[SolveEpisodes]:
        return [job for job in self.evaluations if job.seed == self.seeds[0]]

    def run(self, context: Context) -> None:
        from transferlab.studies.fewshot.section import write_section

        write_section(self, context)
