"""The options and the jobs of a `linear-multi-task` study."""

from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.studies.base import Study, data_job, require_baseline, summary_job
from transferlab.studies.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

PACKAGE = "transferlab.studies.linear"


class LinearStudy(Study):
    dataset: str = Field(description="A table whose rows belong to different tasks.")
    budgets: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Distinct] = Field(
        [0.1, 0.3, 0.75], min_length=1, description="The share of each task's rows to train on."
    )
    repeats: int = Field(5, ge=1, le=1000, description="Draws of the training rows, for each seed.")
    folds: int = Field(3, ge=2, description="Folds of the training rows that tune the penalties.")
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "grouped", f"{path}.dataset")
        methods = resolve_methods(self.methods, ["multitask.linear"], f"{path}.methods", folder)
        require_baseline(methods, f"{path}.methods")
        data = data_job(self.dataset, PACKAGE, dataset)
        inputs = {"data": data}
        for method, seed in product(methods.values(), self.seeds):
            parameters = {"task": dataset.TASK, "method": method.describe(), "seed": seed}
            parameters |= {
                "budgets": sorted(self.budgets),
                "repeats": self.repeats,
                "folds": self.folds,
            }
            job = Job(
                "fit",
                f"{method.name}.seed{seed}",
                f"{PACKAGE}.evaluate",
                parameters,
                {"data": data},
                method.modules,
            )
            inputs[f"scores/{job.name}"] = job
        return summary_job(self, name, PACKAGE, dataset.TASK, inputs)
