"""The options and the jobs of a `multi-task` study."""

from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.methods.multitask.options import WEIGHTING, NetworkOptions, Training, Weighting
from transferlab.options import BASELINE
from transferlab.settings import Settings
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.catalog import resolve_dataset
from transferlab.studies.jobs import Job
from transferlab.studies.multitask.evaluate import TrainNetworks
from transferlab.studies.multitask.prepare import ReadAnnotated
from transferlab.studies.multitask.summary import MultiTaskSummary
from transferlab.studies.named import Method
from transferlab.studies.validation import Distinct, Name

NETWORKS = ("faces", "scenes")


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
        dataset = resolve_dataset(self.dataset, "annotated", f"{path}.dataset", folder)
        if self.dataset not in NETWORKS:
            raise ParameterError(f"{path}.dataset", unknown("data set", self.dataset, NETWORKS))
        require_baseline(self.methods, f"{path}.methods")
        data, evaluations = ReadAnnotated(name=self.dataset, dataset=dataset), []
        for (method, chosen), seed in product(self.methods.items(), sorted(self.seeds)):
            every = dataset.code.TASKS
            tasks = chosen.tasks or every
            for key, named in (("tasks", tasks), ("weights", chosen.weights)):
                for task in sorted(set(named) - set(every)):
                    problem = unknown("task", task, every)
                    raise ParameterError(f"{path}.methods.{method}.{key}", problem)
            networks = [[task] for task in tasks] if method == BASELINE else [sorted(tasks)]
            options = NetworkOptions(networks=networks, **chosen.model_dump(exclude={"tasks"}))
            evaluations.append(
                TrainNetworks(
                    name=f"{method}.seed{seed}",
                    method=Method(method, f"{__package__}.{self.dataset}", options),
                    seed=seed,
                    data=data,
                    task=dataset.code.TASK,
                    budgets=sorted(self.budgets),
                    training=self.training,
                )
            )
        return MultiTaskSummary(name=name, evaluations=evaluations, margin=self.margin, data=data)
