"""Scores of predicted classes and numbers.

`answers` are (rows, classes) of probabilities, or (rows, 1) of predicted numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

MetricName = Literal["accuracy", "balanced_accuracy", "f1", "auc", "log_loss", "rmse", "mae"]
# A class with less than this part of an equal share is rare, unless it is only a stray label.
RARE, FEWEST_OF_A_RARE_CLASS = 0.4, 3


def error_rate(truth: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.mean(np.reshape(predictions, truth.shape) != truth))


def root_mean_squared_error(truth: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.sqrt(np.mean((np.reshape(predictions, truth.shape) - truth) ** 2)))


def misses(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each answer less the truth. Their squares sum to the squared error, or to Brier's score."""
    if answers.shape[-1] == 1:
        return np.asarray(answers - labels[:, None])
    return np.asarray((answers - np.eye(answers.shape[-1])[labels]) / 2**0.5)


def row_losses(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray((misses(answers, labels) ** 2).sum(axis=-1))


def smooth_losses(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Squared errors; or mistakes, softened so that near misses count too.

    Classes' scores may be on any scale, so a model gains nothing by merely being surer.
    """
    if scores.shape[1] == 1:
        return np.asarray((scores[:, 0] - labels) ** 2)
    own = np.eye(scores.shape[1], dtype=bool)[labels]
    margins = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    return np.asarray(expit(-4 * margins / (np.sqrt(np.mean(margins**2)) or 1)))


@dataclass(frozen=True)
class Answered:
    answers: np.ndarray
    decisions: np.ndarray
    """The predicted class, or number."""
    labels: np.ndarray
    """−1 for a class that the model lacks."""
    positive: int = 1
    """Of two classes, the one that F1 is about."""

    def rows(self, chosen: np.ndarray) -> "Answered":
        parts = self.answers[chosen], self.decisions[chosen], self.labels[chosen]
        return Answered(*parts, self.positive)

    def totals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each class, then for those that the model lacks: right, true and predicted rows."""
        size = self.answers.shape[1] + 1
        labels, right = self.labels % size, self.labels == self.decisions
        counted = (labels[right], labels, self.decisions)
        right, true, predicted = (np.bincount(part, minlength=size) for part in counted)
        return right, true, predicted


def _balanced_accuracy(rows: Answered) -> float:
    right, true, _ = rows.totals()
    return float(np.mean(right[true > 0] / true[true > 0]))


def _f1(rows: Answered) -> float:
    right, true, predicted = rows.totals()
    each = 2 * right / np.maximum(true + predicted, 1)
    return float(each[rows.positive] if rows.answers.shape[1] == 2 else each[true > 0].mean())


def _auc(rows: Answered) -> float:
    """Of each class against the rest. NaN if there is only one."""
    areas = []
    for label, chances in enumerate(rows.answers.T):
        own, others = chances[rows.labels == label], np.sort(chances[rows.labels != label])
        if len(own) and len(others):
            beaten = np.searchsorted(others, own) + np.searchsorted(others, own, "right")
            areas.append(beaten.mean() / 2 / len(others))
    return float(np.mean(areas)) if areas else np.nan


def _log_loss(rows: Answered) -> float:
    own = rows.answers[np.arange(len(rows.labels)), rows.labels] * (rows.labels >= 0)
    return float(-np.log(np.maximum(own, 1e-15)).mean())


@dataclass(frozen=True)
class Metric:
    title: str
    score: Callable[[Answered], float]
    sign: int = 1
    """−1 if lower is better."""
    for_classes: bool = True
    is_share: bool = False


METRICS: dict[MetricName, Metric] = {
    "accuracy": Metric("accuracy", lambda r: 1 - error_rate(r.labels, r.decisions), is_share=True),
    "balanced_accuracy": Metric("balanced accuracy", _balanced_accuracy, is_share=True),
    "f1": Metric("F1", _f1),
    "auc": Metric("AUC", _auc),
    "log_loss": Metric("log loss", _log_loss, -1),
    "rmse": Metric("RMSE", lambda r: root_mean_squared_error(r.labels, r.decisions), -1, False),
    "mae": Metric("MAE", lambda r: float(np.abs(r.labels - r.decisions).mean()), -1, False),
}


def usual_metric(labels: np.ndarray, classes: int | None) -> MetricName:
    """Accuracy would reward never predicting a rare class."""
    if not classes:
        return "rmse"
    sizes = np.bincount(labels)
    rare = (sizes < RARE * len(labels) / classes) & (sizes >= min(FEWEST_OF_A_RARE_CLASS, classes))
    return "balanced_accuracy" if rare.any() else "accuracy"
