"""A `linear-multi-task` study: many small regression tasks that share their columns.

Each of the data set's domains is a task.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.reading import ReadDataset
from transferlab.datasets.sampling import generator, stratified_folds
from transferlab.errors import TransferlabError
from transferlab.evaluation.holdout import ShareOfEachDomain
from transferlab.evaluation.loop import Estimator, Evaluated, EvaluateTask, Prediction, Validation
from transferlab.evaluation.scores import Scores
from transferlab.evaluation.splitters import Split
from transferlab.jobs import Context
from transferlab.model.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.model.method import Method
from transferlab.model.sweeps import require_small, value_text
from transferlab.options import MethodOptions
from transferlab.studies.base import Study, Summary, require_baseline
from transferlab.validation import SWEEP, Distinct, Name


@dataclass
class LinearTasksEstimator(Estimator):
    """Fits the scikit-learn `Estimator` of the method's file, with domains as its tasks."""

    method: Method[MethodOptions]
    folds: int

    def fit_predict(self, dataset: Dataset, split: Split, setting: int) -> Prediction:
        options = self.method.settings[setting].options
        model = self.method.code.Estimator(**{key: value for key, (value,) in options})
        features, tasks = dataset.table.numbers, dataset.domains
        model.fit(features[split.train], dataset.labels[split.train], tasks[split.train])
        found = model.predict(features[split.test], tasks[split.test])
        return Prediction({dataset.target.name: np.asarray(found)[:, None]})

    def validation(self, dataset: Dataset, split: Split) -> Validation:
        rows = split.train
        tasks, groups = dataset.domains[rows], dataset.groups[rows]
        folds = stratified_folds(tasks, groups, self.folds, generator("folds"))
        splits = [Split(np.delete(rows, fold), rows[fold]) for fold in folds]
        return Validation(splits, "folds of the training rows", "nmse")


class EvaluateLinearTasks(EvaluateTask):
    """The details of each split have `task_errors`, which is each task's own nmse."""

    folds: int

    def dataset(self, context: Context) -> Dataset:
        if not (dataset := context.result(self.data)).domain_names:
            raise TransferlabError(f"data set {self.data.name} needs `domain_names`, its tasks")
        return dataset

    def estimator(self, context: Context) -> Estimator:
        return LinearTasksEstimator(self.method, self.folds)

    def metric(self, dataset: Dataset) -> str:
        return "nmse"

    def kept(self, dataset: Dataset, split: Split, found: np.ndarray) -> Mapping[str, Any]:
        return {"group": dataset.domains[split.test], **super().kept(dataset, split, found)}

    def record(self, scores: Scores, task: str, dataset: Dataset, evaluated: Evaluated) -> None:
        if prediction := evaluated.prediction:
            target, test = dataset.target, evaluated.split.test
            found, tasks = prediction.scores[target.name], dataset.domains[test]
            errors = target.metrics["nmse"].function(target, found, dataset.labels[test])
            details = {"task_errors": np.bincount(tasks, errors) / np.bincount(tasks)}
            evaluated = replace(evaluated, prediction=replace(prediction, details=details))
        super().record(scores, task, dataset, evaluated)


@dataclass(frozen=True, kw_only=True)
class LinearSummary(Summary):
    evaluations: Sequence[EvaluateLinearTasks]
    data: ReadDataset


class LinearStudy(Study):
    dataset: str = Field(description="A table whose rows belong to different tasks.")
    budgets: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Distinct] = Field(
        [0.1, 0.3, 0.75], min_length=1, description="The share of each task's rows to train on."
    )
    repeats: int = Field(5, ge=1, le=1000, description="Draws of the training rows, for each seed.")
    folds: int = Field(3, ge=2, description="Folds of the training rows that tune the penalties.")
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> LinearSummary:
        path, place = f"studies.{name}", f"studies.{name}.methods"
        loader = resolve_dataset(self.dataset, "grouped", f"{path}.dataset", folder)
        entries = {key: _as_lists(one or {}, f"{place}.{key}") for key, one in self.methods.items()}
        methods = resolve_methods(entries, ["multitask.linear"], MethodOptions, place, folder)
        require_baseline(methods, place)
        data = ReadDataset(name=self.dataset, loader=loader)
        evaluations = [
            EvaluateLinearTasks(
                name=f"{method.name}.seed{seed}",
                method=method,
                seed=seed,
                task=loader.code.TASK,
                data=data,
                splitter=ShareOfEachDomain(sorted(self.budgets), self.repeats),
                folds=self.folds,
            )
            for method, seed in product(map(_swept, methods.values()), sorted(self.seeds))
        ]
        return LinearSummary(name=name, evaluations=evaluations, margin=self.margin, data=data)


def _as_lists(entry: dict[str, object], place: str) -> dict[str, object]:
    """Each option of these methods is a list of values to try, with or without `sweep:`."""
    require_small(entry, place)
    return {
        key: value.get(SWEEP, value) if isinstance(value, dict) and key != "use" else value
        for key, value in entry.items()
    }


def _swept(method: Method[MethodOptions]) -> Method[MethodOptions]:
    """With a setting for each combination of those values."""
    lists = dict(sorted(method.options))
    sweep = [
        replace(
            method,
            options=method.options.model_copy(update={key: [one] for key, one in point.items()}),
            values={key: value_text(one) for key, one in point.items()},
        )
        for point in (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))
    ]
    return replace(method, sweep=sweep)
