"""The job that tunes, fits and scores one linear multi-task method on every split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from transferlab.errors import TransferlabError
from transferlab.evaluation.folds import deal_folds
from transferlab.evaluation.splits import generator, repeat_numbers
from transferlab.progress import track
from transferlab.storage import read_arrays, write_arrays, write_json
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.jobs import Context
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


def squared_errors(
    estimator: MultiTaskRegressor,
    data: Mapping[str, np.ndarray],
    training: np.ndarray,
    test: np.ndarray,
) -> np.ndarray:
    features, labels, tasks = data["features"], data["labels"], data["tasks"]
    estimator.fit(features[training], labels[training], tasks[training])
    return np.asarray((estimator.predict(features[test], tasks[test]) - labels[test]) ** 2)


def tune(
    estimator_type: type[MultiTaskRegressor],
    grid: Mapping[str, Sequence[float]],
    data: Mapping[str, np.ndarray],
    count: int,
) -> dict[str, float]:
    """The penalties that cross-validate best. `data` holds the training rows alone."""
    from sklearn.model_selection import ParameterGrid

    rows = np.arange(len(data["tasks"]))
    folds = deal_folds(data["tasks"], rows, count, generator("folds"))

    def error(penalties: dict[str, float]) -> float:
        estimator = estimator_type(**penalties)
        return sum(
            float(squared_errors(estimator, data, np.delete(rows, f), f).sum()) for f in folds
        )

    return dict(min(ParameterGrid(grid), key=error))


class TuneAndScore(Evaluation):
    data: ReadTasks
    task: str
    budgets: Sequence[float]
    repeats: int
    folds: int

    def run(self, context: Context) -> None:
        data = read_arrays(context.folders[self.data] / "rows.npz")
        estimator, scores = self.method.code.Estimator, Scores(self.method)
        by_task, chosen = [], []
        cases = list(product(self.budgets, repeat_numbers(self.seed, self.repeats)))
        for share, repeat in track(cases, "splits"):
            training = training_mask(data["tasks"], share, repeat)
            known = {name: array[training] for name, array in data.items()}
            penalties = tune(estimator, self.method.options.model_dump(), known, self.folds)
            errors = squared_errors(estimator(**penalties), data, training, ~training)
            errors /= data["labels"][~training].var()
            scores.add(self.task, share, repeat, "nmse", errors.mean(), len(errors))
            tested = data["tasks"][~training]
            by_task.append(np.bincount(tested, errors) / np.bincount(tested))
            chosen.append({"share": share, "repeat": repeat, **penalties})
        scores.write(context.output)
        shape = len(self.budgets), self.repeats, -1
        write_arrays(context.output / "by_task.npz", errors=np.reshape(by_task, shape))
        write_json(context.output / "penalties.json", chosen)
