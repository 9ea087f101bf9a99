"""The job that tunes, fits and scores one linear multi-task method on every split."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from transferlab.errors import TransferlabError
from transferlab.evaluation.folds import deal_folds
from transferlab.evaluation.splits import generator, repeat_numbers
from transferlab.progress import track
from transferlab.storage import read_arrays, write_arrays, write_json
from transferlab.studies.context import Context, load_method
from transferlab.studies.scores import Scores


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
    estimator: Any, data: Mapping[str, np.ndarray], training: np.ndarray, test: np.ndarray
) -> np.ndarray:
    features, labels, tasks = data["features"], data["labels"], data["tasks"]
    estimator.fit(features[training], labels[training], tasks[training])
    return np.asarray((estimator.predict(features[test], tasks[test]) - labels[test]) ** 2)


def tune(
    estimator_type: Any, grid: Mapping[str, Any], data: Mapping[str, np.ndarray], count: int
) -> Any:
    """The penalties that cross-validate best. `data` holds the training rows alone."""
    rows = np.arange(len(data["tasks"]))
    folds = deal_folds(data["tasks"], rows, count, generator("folds"))

    def error(penalties: dict[str, float]) -> float:
        estimator = estimator_type(**penalties)
        return sum(
            float(squared_errors(estimator, data, np.delete(rows, f), f).sum()) for f in folds
        )

    return min(ParameterGrid(grid), key=error)


def run(context: Context) -> None:
    parameters, data = context.parameters, read_arrays(context.inputs["data"] / "rows.npz")
    method, options = load_method(parameters["method"])
    scores = Scores(parameters["method"])
    repeats = repeat_numbers(parameters["seed"], parameters["repeats"])
    by_task, chosen = [], []
    cases = list(product(parameters["budgets"], repeats))
    for share, repeat in track(cases, "splits"):
        training = training_mask(data["tasks"], share, repeat)
        known = {name: array[training] for name, array in data.items()}
        penalties = tune(method.Estimator, options.model_dump(), known, parameters["folds"])
        errors = squared_errors(method.Estimator(**penalties), data, training, ~training)
        errors /= data["labels"][~training].var()
        scores.add(parameters["task"], share, repeat, "nmse", errors.mean(), len(errors))
        by_task.append(
            np.bincount(data["tasks"][~training], errors) / np.bincount(data["tasks"][~training])
        )
        chosen.append({"share": share, "repeat": repeat, **penalties})
    scores.write(context.output)
    shape = len(parameters["budgets"]), parameters["repeats"], -1
    write_arrays(context.output / "by_task.npz", errors=np.reshape(by_task, shape))
    write_json(context.output / "penalties.json", chosen)
