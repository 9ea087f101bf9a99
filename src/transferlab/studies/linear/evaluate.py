"""The job that tunes, fits and scores one linear multi-task method on every split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.sampling import generator, stratified_folds
from transferlab.errors import TransferlabError
from transferlab.evaluation.loop import Evaluation
from transferlab.evaluation.scores import Scores, ValidationCurve
from transferlab.evaluation.splitters import repeat_numbers
from transferlab.jobs import Context
from transferlab.model.method import Method
from transferlab.model.sweeps import value_text
from transferlab.options import MethodOptions
from transferlab.progress import track
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.linear.prepare import ReadTasks

if TYPE_CHECKING:
    from transferlab.methods.multitask.linear.base import MultiTaskRegressor


def training_mask(tasks: np.ndarray, share: float, repeat: int) -> np.ndarray:
    """That share of each task's rows, but at least two, so that every fold can train on one."""
    mask, random = np.zeros(len(tasks), bool), generator("rows", repeat)
    for task in np.unique(tasks):
        rows = random.permutation(np.flatnonzero(tasks == task))
        if len(rows) < 3:
            raise TransferlabError(f"task {task} has {len(rows)} rows; at least 3 are needed")
        mask[rows[: np.clip(round(share * len(rows)), 2, len(rows) - 1)]] = True
    return mask


def predict(
    estimator: MultiTaskRegressor,
    data: Mapping[str, np.ndarray],
    training: np.ndarray,
    test: np.ndarray,
) -> np.ndarray:
    features, labels, tasks = data["features"], data["labels"], data["tasks"]
    estimator.fit(features[training], labels[training], tasks[training])
    return np.asarray(estimator.predict(features[test], tasks[test]))


def penalty_grid(method: Method[MethodOptions]) -> list[Method[MethodOptions]]:
    """Each option is a list of values to try, so every method here is a sweep."""
    from sklearn.model_selection import ParameterGrid

    return [
        replace(
            method,
            options=method.options.model_copy(update={key: [one] for key, one in point.items()}),
            values={key: value_text(value) for key, value in point.items()},
        )
        for point in ParameterGrid(method.options.model_dump())
    ]


def estimator_of(setting: Method[MethodOptions]) -> MultiTaskRegressor:
    penalties = {key: value for key, (value,) in setting.options.model_dump().items()}
    estimator: MultiTaskRegressor = setting.code.Estimator(**penalties)
    return estimator


def cross_validate(
    grid: Sequence[Method[MethodOptions]], data: Mapping[str, np.ndarray], count: int
) -> ValidationCurve:
    """`data` holds the training rows alone."""
    rows, labels = np.arange(len(data["tasks"])), data["labels"]
    folds = stratified_folds(data["tasks"], rows, count, generator("folds"))

    def error(estimator: MultiTaskRegressor) -> float:
        misses = [predict(estimator, data, np.delete(rows, f), f) - labels[f] for f in folds]
        return float(np.mean(np.concatenate(misses) ** 2) / (labels.var() or 1))

    errors = [error(estimator_of(setting)) for setting in grid]
    return ValidationCurve("nmse", "folds of the training rows", errors)


class TuneAndScore(Evaluation):
    data: ReadTasks
    task: str
    budgets: Sequence[float]
    repeats: int
    folds: int

    def run(self, context: Context) -> Scores:
        data = read_arrays(context.folders[self.data] / "rows.npz")
        grid, scores, by_task = penalty_grid(self.method), Scores.of(self.method), []
        cases = list(product(self.budgets, repeat_numbers(self.seed, self.repeats)))
        for share, repeat in track(cases, "splits"):
            training, case = training_mask(data["tasks"], share, repeat), (self.task, share, repeat)
            known = {name: array[training] for name, array in data.items()}
            chosen = scores.choose(*case, grid, cross_validate(grid, known, self.folds))
            test = np.flatnonzero(~training)
            truth, tested = data["labels"][test], data["tasks"][test]
            found = predict(estimator_of(chosen), data, training, test)
            errors = (found - truth) ** 2 / truth.var()
            scores.add(*case, "nmse", errors.mean(), len(errors))
            scores.keep(*case, test, truth, found, group=tested)
            by_task.append(np.bincount(tested, errors) / np.bincount(tested))
        shape = len(self.budgets), self.repeats, -1
        write_arrays(context.output / "by_task.npz", errors=np.reshape(by_task, shape))
        return scores
