"""Scoring the several tasks of a user's table, each by itself and on a scale of its own."""

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.targets.number import NumberTarget
from transferlab.datasets.targets.target import Target
from transferlab.errors import TransferlabError
from transferlab.evaluation.scores import Scores
from transferlab.evaluation.splitters import Split
from transferlab.evaluation.verdicts import UnitLosses

# By a target's kind. The first has a loss for each row, and so gives the verdict.
METRICS = {
    "classes": ("error", "balanced_accuracy"),
    "numbers": ("nmse", "rmse"),
    "tags": ("brier_loss", "micro_f1", "macro_f1", "average_precision"),
    "points": ("pixel_error",),
}


def row_losses(target: Target, found: np.ndarray, labels: np.ndarray, spread: float) -> np.ndarray:
    """By the first of its metrics. A number's `spread` is that of all its labels, not a fold's."""
    if isinstance(target, NumberTarget):
        return np.asarray(((found[:, 0] - labels) / (spread or 1)) ** 2)
    return np.asarray(
        target.metrics[METRICS[target.kind][0]].function(target, found, labels), float
    )


def record_losses(
    scores: Scores, task: str, split: Split, metric: str, losses: np.ndarray, units: np.ndarray
) -> None:
    summed = UnitLosses.of(losses, units)
    scores.unit_losses.append((task, split.budget, metric, split.round, summed))
    scores.add(task, split.budget, split.repeat, metric, summed.score, len(summed.units))


def record_task(
    scores: Scores, task: str, own: Dataset, split: Split, found: np.ndarray, every: np.ndarray
) -> np.ndarray:
    """Score and keep one task's predictions for the split's test rows, and return their losses.

    `own` has only that task's target, and `every` numbers all the rows that have its label.
    """
    target, labels = own.target, own.labels[split.test]
    (main, *others), case = METRICS[target.kind], (task, split.budget, split.repeat)
    losses = row_losses(target, found, labels, float(np.std(own.labels[every])))
    record_losses(scores, task, split, main, losses, own.groups[split.test])
    for metric in others:
        if np.isfinite(value := target.score(metric, found, labels)):
            scores.add(*case, metric, value, len(labels))
    scores.keep(*case, split.test, labels, target.decode(found), target.class_names)
    return losses


def require_labels(task: str, count: int, split: Split) -> None:
    if count < 2:
        raise TransferlabError(
            f"at a share of {split.budget:g}, a fold has {count} training rows for the task "
            f"{task!r}. It needs more labels, or the study larger `budgets`."
        )
