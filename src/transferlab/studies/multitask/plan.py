"""The options and the jobs of a `multi-task` study."""

from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.methods.multitask.options import WEIGHTING, Training, Weighting
from transferlab.options import BASELINE, Settings
from transferlab.studies.base import Study, data_job, require_baseline, summary_job
from transferlab.studies.catalog import resolve_dataset
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

PACKAGE = "transferlab.studies.multitask"


class TaskSet(Settings):
    tasks: Annotated[list[str], Distinct] | None = Field(
        None,
        min_length=1,
        description="The tasks that share a trunk; by default, all. `target-only` parts them.",
    )
    weighting: Weighting = Field("fixed", description=WEIGHTING)
    weights: dict[str, Annotated[float, Field(gt=0)]] = Field(
        {}, description="Loss weights by task, in place of the model's own."
    )
    early_stopping: bool = Field(True, description="Stop an auxiliary task once it overfits.")


class MultiTaskStudy(Study):
    dataset: str = Field(description="`faces` or `scenes`; each comes with its network.")
    budgets: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Distinct] = Field(
        [0.1, 1.0], min_length=1, description="Shares of the training rows."
    )
    training: Training = Field(
        Training(), description="At share s, networks take steps × √s steps."
    )
    methods: dict[Name, TaskSet] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "annotated", f"{path}.dataset")
        require_baseline(self.methods, f"{path}.methods")
        data = data_job(self.dataset, PACKAGE, dataset)
        inputs = {"data": data}
        for (method, options), seed in product(self.methods.items(), self.seeds):
            tasks = options.tasks or dataset.TASKS
            for key, named in (("tasks", tasks), ("weights", options.weights)):
                for task in sorted(set(named) - set(dataset.TASKS)):
                    problem = unknown("task", task, dataset.TASKS)
                    raise ParameterError(f"{path}.methods.{method}.{key}", problem)
            networks = [[task] for task in tasks] if method == BASELINE else [sorted(tasks)]
            traits = {"name": method, "transductive": False, "uses_source": len(networks[0]) > 1}
            parameters = {
                "method": traits | options.model_dump(exclude={"tasks"}),
                "networks": networks,
                "module": f"{PACKAGE}.{self.dataset}",
                "task": dataset.TASK,
                "budgets": sorted(self.budgets),
                "training": self.training.model_dump(),
                "seed": seed,
            }
            entry, scoring = f"{PACKAGE}.evaluate", (f"{PACKAGE}.{self.dataset}",)
            job = Job(
                "train",
                f"{method}.seed{seed}",
                entry,
                parameters,
                {"data": data},
                scoring,
                neural=True,
            )
            inputs[f"scores/{job.name}"] = job
        return summary_job(self, name, PACKAGE, dataset.TASK, inputs)
