"""The options and the jobs of a `domains` study."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Discriminator, Field, RootModel, Tag

from transferlab.datasets.files import Local
from transferlab.datasets.user_files.names import name_key
from transferlab.errors import ParameterError, unknown
from transferlab.options import BASELINE, MethodOptions
from transferlab.settings import Settings
from transferlab.studies.base import Study
from transferlab.studies.baselines import Methods, with_baselines
from transferlab.studies.catalog import (
    METHOD_PACKAGES,
    MethodEntry,
    resolve_dataset,
    resolve_methods,
)
from transferlab.studies.domains import whole_comparison
from transferlab.studies.domains.count import CountWords
from transferlab.studies.domains.distance import MeasureDistance
from transferlab.studies.domains.evaluate import FitAndScore
from transferlab.studies.domains.prepare import ReadDataset, ReadDomains
from transferlab.studies.domains.summary import DomainsSummary
from transferlab.studies.domains.user_tables import ReadUserTables, UserTables
from transferlab.studies.jobs import Job
from transferlab.studies.named import Method
from transferlab.studies.validation import Distinct, Name, validate

COMPARE = {"compare": (whole_comparison.__name__, whole_comparison.Options)}
ONLY_TASK = "target"


class Corruption(Settings):
    shares: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Distinct] = Field(
        [], description="Shares of the source's labels to shuffle, at the smallest budget."
    )
    methods: list[str] | None = Field(None, description="The methods to run so. By default, all.")


class DomainsStudy(Study):
    dataset: Annotated[
        Annotated[str, Tag("[name]")] | Annotated[UserTables, Tag("[tables]")],
        Discriminator(lambda given: "[name]" if isinstance(given, str) else "[tables]"),
    ] = Field(description="The name of a data set with two domains, or your own tables.")
    tasks: Annotated[list[str], Distinct] | None = Field(
        None, min_length=1, description="The data set's tasks to run, if it has several."
    )
    budgets: Annotated[list[Annotated[float, Field(gt=0)]], Distinct] = Field(
        [0.01], min_length=1, description="Labelled target rows ÷ source rows."
    )
    labels: Annotated[list[Annotated[int, Field(ge=2)]], Distinct] | None = Field(
        None, min_length=1, description="In place of `budgets`: numbers of labelled target rows."
    )
    repeats: int = Field(
        10, ge=1, le=1000, description="Draws of the labelled rows, for each seed."
    )
    source_rows: int | None = Field(None, ge=1, description="Draw this many source rows a repeat.")
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")
    corruption: Corruption = Field(Corruption(), description="A sweep over a damaged source.")
    task_groups: dict[Name, list[str]] = Field(
        {}, description="Sets of tasks that the report also sums up, each apart."
    )

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        if self.labels and "budgets" in self.model_fields_set:
            raise ParameterError(f"{path}.labels", "give either this or budgets")
        tasks = self._tasks(path, folder)
        for group, members in self.task_groups.items():
            for task in sorted(set(members) - set(names := [task.name for task in tasks])):
                raise ParameterError(f"{path}.task_groups.{group}", unknown("task", task, names))
        listed = resolve_methods(
            self.methods, METHOD_PACKAGES, MethodOptions, f"{path}.methods", folder, COMPARE
        )
        methods, baselines = _with_baselines(listed)
        swept, evaluations, distances = self._swept(name, baselines), [], []
        for data in tasks:
            task = data.name
            features = CountWords(name=task, data=data)
            distances.append(MeasureDistance(name=f"{task}.distance", data=data, features=features))
            for method, seed in product(methods.values(), sorted(self.seeds)):
                whole = isinstance(method.options, whole_comparison.Options)
                clean = (whole_comparison.CompareAndScore if whole else FitAndScore)(
                    name=f"{task}.{method.name}.seed{seed}",
                    method=method,
                    seed=seed,
                    data=data,
                    features=features,
                    budgets=sorted(self.labels or self.budgets),
                    are_counts=bool(self.labels),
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
            tasks=tasks,
            distances=distances,
            task_groups=self.task_groups,
            dataset=self.dataset if isinstance(self.dataset, str) else self.dataset.target,
        )

    def _tasks(self, path: str, folder: Path) -> list[ReadDomains]:
        if isinstance(tables := self.dataset, UserTables):
            if self.tasks:
                raise ParameterError(
                    f"{path}.tasks", "your own tables are one task; leave this out"
                )
            if tables.target in tables.sources:
                raise ParameterError(f"{path}.dataset.sources", f"{tables.target} is the target")
            used = map(name_key, tables.columns.used if tables.columns else ())
            if unusable := {*map(name_key, [tables.label or "", *tables.ignore])} & {*used}:
                problem = f"{min(unusable)!r} is the label, or is to be ignored"
                raise ParameterError(f"{path}.dataset.columns", problem)
            files = list(map(Local, [tables.target, *tables.sources]))
            return [ReadUserTables(name=ONLY_TASK, tables=tables, files=files)]
        dataset = resolve_dataset(tables, "domains", f"{path}.dataset", folder)
        offered = list(getattr(dataset.code, "TASKS", [ONLY_TASK]))
        if not self.tasks and len(offered) != 1:
            raise ParameterError(f"{path}.tasks", f"this key is required; choose from {offered}")
        for task in self.tasks or ():
            if task not in offered:
                raise ParameterError(f"{path}.tasks", unknown("task", task, offered))
        names = validate(RootModel[list[Name]], self.tasks or offered, f"{path}.tasks").root
        return [ReadDataset(name=task, dataset=dataset) for task in names]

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


def _with_baselines(listed: Methods) -> tuple[Methods, dict[str, str]]:
    """`compare` has many learners, so it is set against itself without the source."""
    whole = {n: m for n, m in listed.items() if isinstance(m.options, whole_comparison.Options)}
    users = [name for name, method in whole.items() if method.options.uses_source]
    alone = next((name for name in whole if name not in users), f"{BASELINE}-blend")
    if users and alone not in listed:
        options = whole_comparison.Options(source=False)
        listed = {**listed, alone: Method(alone, whole_comparison.__name__, options)}
    methods, baselines = with_baselines(listed)
    return methods, baselines | dict.fromkeys(users, alone)
