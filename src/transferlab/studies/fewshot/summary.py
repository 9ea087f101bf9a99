"""The job that summarises a `few-shot` study."""

from collections.abc import Sequence
from dataclasses import dataclass

from transferlab.studies.base import Summary
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.prepare import ReadExamples
from transferlab.studies.fewshot.solver import Solver


@dataclass(frozen=True, kw_only=True)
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
