"""The options and the jobs of a `domains` study."""

from typing import Annotated

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.catalog import Method, MethodEntry, resolve_dataset, resolve_methods
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

PACKAGE = "transferlab.studies.domains"
METHOD_PACKAGES = ("instance",)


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

    def plan(self, name: str) -> Job:
        dataset = resolve_dataset(self.dataset, "domains", f"studies.{name}.dataset")
        methods = resolve_methods(self.methods, METHOD_PACKAGES, f"studies.{name}.methods")
        require_baseline(methods, f"studies.{name}.methods")
        inputs = {}
        for task in self.tasks:
            if task not in dataset.TASKS:
                raise ParameterError(f"studies.{name}.tasks", unknown("task", task, dataset.TASKS))
            data = Job(
                "data",
                task,
                f"{PACKAGE}.prepare",
                {"dataset": dataset.__name__, "task": task},
                modules=(dataset.__name__,),
                files=dataset.FILES,
            )
            features = Job("features", task, f"{PACKAGE}.count", inputs={"data": data})
            inputs[f"data/{task}"] = data
            for method in methods.values():
                for seed in self.seeds:
                    job = self._evaluation(task, method, seed, data, features)
                    inputs[f"scores/{job.name}"] = job
        parameters = {
            "study": name,
            "dataset": self.dataset,
            "tasks": self.tasks,
            "methods": list(methods),
            "margin": self.margin,
            "numeric": dataset.NUMERIC_LABEL,
        }
        return Job("summarise", name, f"{PACKAGE}.summary", parameters, inputs)

    def _evaluation(self, task: str, method: Method, seed: int, data: Job, features: Job) -> Job:
        parameters = {
            "task": task,
            "method": method.describe(),
            "seed": seed,
            "budgets": sorted(self.budgets),
            "repeats": self.repeats,
            "source_rows": self.source_rows,
        }
        return Job(
            "tradaboost" if method.module.endswith(".tradaboost") else "fit",
            f"{task}.{method.name}.seed{seed}",
            f"{PACKAGE}.evaluate",
            parameters,
            {"data": data, "features": features},
            modules=(method.module,),
        )
