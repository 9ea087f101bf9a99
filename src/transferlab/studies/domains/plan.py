"""The options and the jobs of a `domains` study."""

from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.options import BASELINE, Settings
from transferlab.studies.base import Study, data_job, require_baseline
from transferlab.studies.catalog import Method, MethodEntry, resolve_dataset, resolve_methods
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

PACKAGE = "transferlab.studies.domains"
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
        dataset = resolve_dataset(self.dataset, "domains", f"studies.{name}.dataset")
        methods = resolve_methods(self.methods, METHOD_PACKAGES, f"studies.{name}.methods", folder)
        require_baseline(methods, f"studies.{name}.methods")
        swept = self._swept(name, methods)
        inputs = {}
        for task in self.tasks:
            if task not in dataset.TASKS:
                raise ParameterError(f"studies.{name}.tasks", unknown("task", task, dataset.TASKS))
            data = data_job(task, PACKAGE, dataset, task=task)
            features = Job("features", task, f"{PACKAGE}.count", inputs={"data": data})
            inputs[f"data/{task}"] = data
            rows = {"data": data, "features": features}
            inputs[f"distance/{task}"] = Job(
                "fit", f"{task}.distance", f"{PACKAGE}.distance", {}, rows
            )
            for method, seed in product(methods.values(), self.seeds):
                for shuffled in (False, True) if method.name in swept else (False,):
                    job = self._evaluation(task, method, seed, shuffled, rows)
                    inputs[f"scores/{job.name}"] = job
        parameters = {
            "study": name,
            "dataset": self.dataset,
            "tasks": self.tasks,
            "methods": list(methods),
            "source_rows": self.source_rows,
            "first_seed": min(self.seeds),
            "margin": self.margin,
            "numeric": dataset.NUMERIC_LABEL,
        }
        return Job("summarise", name, f"{PACKAGE}.summary", parameters, inputs)

    def _swept(self, name: str, methods: dict[str, Method]) -> set[str]:
        chosen = set(self.corruption.methods or methods)
        for method in sorted(chosen - methods.keys()):
            path = f"studies.{name}.corruption.methods"
            raise ParameterError(path, unknown("method", method, methods))
        return chosen | {BASELINE} if self.corruption.shares else set()

    def _evaluation(
        self, task: str, method: Method, seed: int, shuffled: bool, rows: dict[str, Job]
    ) -> Job:
        parameters = {
            "task": task,
            "method": method.describe(),
            "seed": seed,
            "budgets": [min(self.budgets)] if shuffled else sorted(self.budgets),
            "shuffled": sorted(self.corruption.shares) if shuffled else [0],
            "repeats": self.repeats,
            "source_rows": self.source_rows,
        }
        return Job(
            method.stage,
            f"{task}.{method.name}.seed{seed}{'.shuffled' if shuffled else ''}",
            f"{PACKAGE}.evaluate",
            parameters,
            rows,
            modules=method.modules,
        )
