"""The options and the jobs of a `multi-task` study."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, get_args

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.methods.multitask.options import WEIGHTING, NetworkOptions, Training, Weighting
from transferlab.model.catalog import resolve_dataset
from transferlab.model.method import Method
from transferlab.model.sweeps import Sweepable, method_of, with_training
from transferlab.options import BASELINE
from transferlab.plug_ins import plug_in_files
from transferlab.settings import Settings
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.multitask.evaluate import AnnotatedEvaluation, TrainNetworks
from transferlab.studies.multitask.majority import MAJORITY, MajorityOptions, PredictMajority
from transferlab.studies.multitask.prepare import ReadAnnotated
from transferlab.studies.multitask.scored import METRICS
from transferlab.studies.multitask.summary import MultiTaskSummary
from transferlab.validation import Distinct, Name, validate

ALL_TASKS = {"faces": "tcdcn", "scenes": "boxes-and-masks"}
"""Each data set's name for one network that learns all of its tasks, with fixed weights."""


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
    training: Sweepable[Training] = Field(
        Training(), description="At share s, networks take steps × √s steps."
    )
    methods: dict[Name, Sweepable[TaskSet]] = Field(
        description="The methods, each with its settings. One with no settings is `target-only`, "
        "the name of a `weighting`, or else `tcdcn` for faces and `boxes-and-masks` for scenes."
    )

    def plan(self, name: str, folder: Path) -> MultiTaskSummary:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "annotated", f"{path}.dataset", folder)
        if self.dataset not in METRICS:
            raise ParameterError(f"{path}.dataset", unknown("data set", self.dataset, METRICS))
        require_baseline(self.methods, f"{path}.methods")
        if MAJORITY in self.methods:
            raise ParameterError(f"{path}.methods.{MAJORITY}", "the name is taken; choose another")
        data, task = ReadAnnotated(name=self.dataset, dataset=dataset), dataset.code.TASK
        module, budgets = f"{__package__}.{self.dataset}", sorted(self.budgets)
        evaluations: list[AnnotatedEvaluation] = []
        learned: set[str] = set()
        for label, entry in self.methods.items():
            place = f"{path}.methods.{label}"
            build = partial(_options, dataset.code.TASKS, label != BASELINE, place)
            own = method_of(
                label, module, self._settings(label, entry, place, folder), place, build
            )
            method, trainings = with_training(own, self.training, Training, path)
            learned.update(method.options.tasks)
            evaluations += [
                TrainNetworks(
                    name=f"{label}.seed{seed}",
                    method=method,
                    seed=seed,
                    data=data,
                    task=task,
                    budgets=budgets,
                    trainings=trainings,
                )
                for seed in sorted(self.seeds)
            ]
        if classes := {key: names for key, names in dataset.code.CLASSES.items() if key in learned}:
            evaluations += [
                PredictMajority(
                    name=f"{MAJORITY}.seed{seed}",
                    method=Method(MAJORITY, PredictMajority.__module__, MajorityOptions()),
                    seed=seed,
                    data=data,
                    task=task,
                    budgets=budgets,
                    classes=classes,
                )
                for seed in sorted(self.seeds)
            ]
        return MultiTaskSummary(name=name, evaluations=evaluations, margin=self.margin, data=data)

    def _settings(
        self, name: str, entry: TaskSet | dict[str, object], place: str, folder: Path
    ) -> dict[str, object]:
        """A name must not promise a method that is not run. With settings, it is only a label."""
        if file := plug_in_files(folder / "methods").get(name):
            problem = f"this study takes no plug-in, so methods/{file.name} would not be run"
            raise ParameterError(place, problem)
        given = entry if isinstance(entry, dict) else entry.model_dump(exclude_unset=True)
        known = [BASELINE, ALL_TASKS[self.dataset], *get_args(Weighting)]
        if not given and name not in known:
            advice = "To name a method of your own, give it `tasks` or a `weighting`"
            raise ParameterError(place, f"{unknown('method', name, known)}. {advice}")
        return {"weighting": name} | given if name in get_args(Weighting) else given


def _options(
    every: Sequence[str], shared: bool, place: str, entry: dict[str, object]
) -> NetworkOptions:
    chosen = validate(TaskSet, entry, place)
    tasks = chosen.tasks or list(every)
    for key, named in (("tasks", tasks), ("weights", chosen.weights)):
        for task in sorted(set(named) - set(every)):
            raise ParameterError(f"{place}.{key}", unknown("task", task, every))
    return NetworkOptions(tasks=tasks, shared=shared, **chosen.model_dump(exclude={"tasks"}))
