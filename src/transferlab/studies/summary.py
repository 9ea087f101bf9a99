"""The last job of every study, which turns its scores into its part of the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from transferlab.evaluation.loop import SCORES_FILE, Evaluation
from transferlab.jobs import Context, Job
from transferlab.storage import read_json

if TYPE_CHECKING:
    from transferlab.report.results import Results

_case = itemgetter("task", "method", "budget", "metric")


class Summary(Job):
    """Its name is the study's."""

    stage = "summarise"

    evaluations: Sequence[Evaluation]
    """Methods in the order of params.yaml, and the seeds of each from the lowest."""
    margin: float
    baselines: Mapping[str, str] = field(default_factory=dict)
    """What a method is set against, where that may be other than `target-only`."""
    reference: str | None = None
    """`Study.summary` sets it, for every kind of study."""

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(job.method.name for job in self.evaluations))

    @property
    def seeds(self) -> list[int]:
        return sorted({job.seed for job in self.evaluations})

    def folders_of(self, context: Context, method: str) -> list[Path]:
        return [context.folders[job] for job in self.evaluations if job.method.name == method]

    def results(
        self, context: Context, tasks: Sequence[str], metric: str, budget_name: str
    ) -> Results:
        import pandas as pd

        from transferlab.report.results import Results

        files = [read_json(context.folders[job] / SCORES_FILE) for job in self.evaluations]
        declined = [entry for file in files for entry in file["declined"]]
        void = set(map(_case, declined))
        rows = [row for file in files for row in file["scores"] if _case(row) not in void]
        return Results(
            pd.DataFrame(rows),
            tasks,
            self.methods,
            metric,
            budget_name,
            self.margin,
            declined,
            baselines=self.baselines,
            reference=self.reference,
            choices=[choice for file in files for choice in file["choices"]],
        )
