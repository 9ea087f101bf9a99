"""The options and the jobs of a `domains` study."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.options import BASELINE, MethodOptions, Settings
from transferlab.studies.base import Study
from transferlab.studies.baselines import with_baselines
from transferlab.studies.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.studies.domains.count import CountWords
from transferlab.studies.domains.distance import MeasureDistance
from transferlab.studies.domains.evaluate import FitAndScore
from transferlab.studies.domains.prepare import ReadDomains
from transferlab.studies.domains.summary import DomainsSummary
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

METHOD_PACKAGES = ("instance", "feature", "parameter", "selection", "external")


class Corruption(Settings):
    shares: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Distinct] = Field(
        [], description="Shares of the source's labels to shuffle, at the smallest budget."
    )
    methods: list[str] | None = Field(None, description="The methods to run so. By default, all.")


class DomainsStudy(Study):
    dataset: str = Field(description="A data set with a source and a target domain.")
    tasks: Annotated[list[str], Distinct] = Field(min_length=1, description="Its tasks to run.")
    budgets: Annotated[list[Annotated[float, Field(gt=0)]], Distinct] = Field(
        [0.01], min_length=1, description="Labelled target rows ÷ source rows."
    )
    repeats: int = Field(
        10, ge=1, le=1000, description="Draws of the labelled rows, for each seed."
    )
    source_rows: int | None = Field(None, ge=1, description="Draw this many source rows a repeat.")
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")
    corruption: Corruption = Field(Corruption(), description="A sweep over a damaged source.")

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "domains", f"{path}.dataset", folder)
        listed = resolve_methods(
            self.methods, METHOD_PACKAGES, MethodOptions, f"{path}.methods", folder
        )
        methods, baselines = with_baselines(listed)
        swept, evaluations, distances = self._swept(name, baselines), [], []
        for task in self.tasks:
            if task not in dataset.code.TASKS:
                raise ParameterError(f"{path}.tasks", unknown("task", task, dataset.code.TASKS))
            data = ReadDomains(name=task, dataset=dataset)
            features = CountWords(name=task, data=data)
            distances.append(MeasureDistance(name=f"{task}.distance", data=data, features=features))
            for method, seed in product(methods.values(), sorted(self.seeds)):
                clean = FitAndScore(
                    name=f"{task}.{method.name}.seed{seed}",
                    method=method,
                    seed=seed,
                    data=data,
                    features=features,
                    budgets=sorted(self.budgets),
                    shuffled=[0],
                    repeats=self.repeats,
                    source_rows=self.source_rows,
                )
                evaluations += [clean, self._corrupted(clean)] if method.name in swept else [clean]
        return DomainsSummary(
            name=name,
            evaluations=evaluations,
            margin=self.margin,
            baselines=baselines,
            tasks=[job.data for job in distances],
            distances=distances,
            dataset=self.dataset,
        )

    def _swept(self, name: str, baselines: Mapping[str, str]) -> set[str]:
        methods = {BASELINE, *baselines}
        chosen = set(self.corruption.methods or methods)
        for method in sorted(chosen - methods):
            path = f"studies.{name}.corruption.methods"
            raise ParameterError(path, unknown("method", method, methods))
        chosen |= {BASELINE, *(baselines.get(method, BASELINE) for method in chosen)}
        return chosen if self.corruption.shares else set()

    def _corrupted(self, clean: FitAndScore) -> FitAndScore:
        shares = sorted(self.corruption.shares)
        return replace(
            clean, name=f"{clean.name}.shuffled", budgets=clean.budgets[:1], shuffled=shares
        )
