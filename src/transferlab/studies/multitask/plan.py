"""The options and the jobs of a `multi-task` study."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, get_args

from pydantic import Field

from transferlab.datasets.reading import ReadDataset
from transferlab.errors import ParameterError, unknown
from transferlab.evaluation.holdout import ShareOfTrainingSet
from transferlab.methods.multitask import majority
from transferlab.methods.multitask.majority import MAJORITY, MajorityOptions
from transferlab.methods.multitask.options import (
    NetworkOptions,
    TaskSet,
    TrainingSettings,
    Weighting,
)
from transferlab.model.catalog import resolve_dataset
from transferlab.model.method import Method
from transferlab.model.sweeps import Sweepable, method_of, with_training
from transferlab.options import BASELINE
from transferlab.plug_ins import plug_in_files
from transferlab.studies.base import Study, Summary, require_baseline
from transferlab.studies.multitask.evaluate import (
    EvaluateMajority,
    EvaluateNetworks,
    EvaluateTargets,
)
from transferlab.validation import Distinct, Name, validate

NETWORKS = "transferlab.methods.multitask.shared_trunk"
"""It is named, since it imports torch."""


@dataclass(frozen=True, kw_only=True)
class MultiTaskSummary(Summary):
    evaluations: Sequence[EvaluateTargets]
    data: ReadDataset


class MultiTaskStudy(Study):
    dataset: str = Field(description="`faces` or `scenes`. The network is built from its targets.")
    budgets: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Distinct] = Field(
        [0.1, 1.0], min_length=1, description="Shares of the training rows."
    )
    training: Sweepable[TrainingSettings] = Field(
        TrainingSettings(), description="At share s, networks take steps × √s steps."
    )
    methods: dict[Name, Sweepable[TaskSet]] = Field(
        description="The methods, each with its settings. One with no settings is `target-only`, "
        "the name of a `weighting`, or else `tcdcn` for faces and `boxes-and-masks` for scenes."
    )

    def plan(self, name: str, folder: Path) -> MultiTaskSummary:
        path = f"studies.{name}"
        loader = resolve_dataset(self.dataset, "annotated", f"{path}.dataset", folder)
        if loader.is_private:
            raise ParameterError(f"{path}.dataset", "this study takes no data set from a plug-in")
        require_baseline(self.methods, f"{path}.methods")
        if MAJORITY in self.methods:
            raise ParameterError(f"{path}.methods.{MAJORITY}", "the name is taken; choose another")
        data, targets = ReadDataset(name=self.dataset, loader=loader), loader.code.TARGETS
        jobs: dict[str, Callable[..., EvaluateTargets]] = {}
        learnt: set[str] = set()
        for label, entry in self.methods.items():
            place = f"{path}.methods.{label}"
            settings = _settings(label, entry, loader.code.ALL_TASKS, place, folder)
            build = partial(
                _options, [one.name for one in targets], label != BASELINE, place, folder
            )
            own = method_of(label, NETWORKS, settings, place, build)
            method, trainings = with_training(own, self.training, TrainingSettings, path)
            learnt.update(method.options.tasks)
            jobs[label] = partial(EvaluateNetworks, method=method, trainings=trainings)
        if classes := [one.name for one in targets if one.is_categorical and one.name in learnt]:
            trivial = Method(MAJORITY, majority.__name__, MajorityOptions(tasks=classes))
            jobs[MAJORITY] = partial(EvaluateMajority, method=trivial)
        task, splitter = loader.code.TASK, ShareOfTrainingSet(sorted(self.budgets))
        evaluations = [
            job(name=f"{label}.seed{seed}", seed=seed, task=task, data=data, splitter=splitter)
            for label, job in jobs.items()
            for seed in sorted(self.seeds)
        ]
        return MultiTaskSummary(name=name, evaluations=evaluations, margin=self.margin, data=data)


def _settings(
    name: str, entry: TaskSet | dict[str, object], all_tasks: str, place: str, folder: Path
) -> dict[str, object]:
    """A name must not promise a method that is not run. With settings, it is only a label."""
    given = entry if isinstance(entry, dict) else entry.model_dump(exclude_unset=True)
    weightings = [*get_args(Weighting), *plug_in_files(folder / "methods")]
    if not given and name not in (known := [BASELINE, all_tasks, *weightings]):
        advice = "To name a method of your own, give it `tasks` or a `weighting`"
        raise ParameterError(place, f"{unknown('method', name, known)}. {advice}")
    return {"weighting": name} | given if name in weightings else given


def _check_weighting(name: str, place: str, folder: Path) -> None:
    """A plug-in is only read here, since it imports torch."""
    ours, own = get_args(Weighting), plug_in_files(folder / "methods")
    if name in ours and name in own:
        raise ParameterError(place, f"rename methods/{own[name].name}: the name is taken")
    if name not in (*ours, *own):
        raise ParameterError(place, unknown("weighting", name, [*ours, *own]))
    if name in own and not re.search(rb"(?m)^class Weighting\(", own[name].read_bytes()):
        problem = f"methods/{own[name].name} needs a `class Weighting(LossWeighting)`"
        raise ParameterError(place, problem)


def _options(
    every: Sequence[str], shared: bool, place: str, folder: Path, entry: dict[str, object]
) -> NetworkOptions:
    chosen = validate(TaskSet, entry, place)
    _check_weighting(chosen.weighting, f"{place}.weighting", folder)
    tasks = chosen.tasks or list(every)
    for key, named in (("tasks", tasks), ("weights", chosen.weights)):
        for task in sorted(set(named) - set(every)):
            raise ParameterError(f"{place}.{key}", unknown("task", task, every))
    return NetworkOptions(tasks=tasks, shared=shared, **chosen.model_dump(exclude={"tasks"}))
