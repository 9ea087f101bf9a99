"""Any number of tags for each row (multi-label classification). A label is a row of 0s and 1s."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from scipy.special import expit, logit

from transferlab.datasets.targets.target import Calibration, Metric, Target

if TYPE_CHECKING:
    from torch import Tensor

# Prior standard deviations: of the log of the slope that all tags share, of each tag's own, and of
# each tag's shift from the log-odds of its share.
SHARED_SLOPE, OWN_SLOPE, SHIFT = 2.0, 0.3, 1.0
# A row is unsure if giving or withholding some tag is less likely than this to be right.
SURE = 0.6
NO_TAG = "none"
"""An empty cell would be read back as a row that has not been labelled."""


@dataclass(frozen=True)
class Sigmoid(Calibration):
    tag = "sigmoid"

    slopes: np.ndarray
    shifts: np.ndarray

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self.slopes * scores + self.shifts))


def _f1_parts(
    target: "TagsTarget", predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For each tag: twice its true positives, its true and predicted rows, and its true rows."""
    given = target.decode(predictions)
    return np.array([2 * weights @ (given * labels), weights @ (given + labels), weights @ labels])


def _micro_f1(target: "TagsTarget", *rows: np.ndarray) -> float:
    right, both, _ = _f1_parts(target, *rows).sum(axis=1)
    return float(right / both) if both else np.nan


def _macro_f1(target: "TagsTarget", *rows: np.ndarray) -> float:
    """Over the tags that some row has, as is `_average_precision`."""
    right, both, true = _f1_parts(target, *rows)
    return float(np.mean(right[true > 0] / both[true > 0])) if true.any() else np.nan


def _average_precision(
    _: "TagsTarget", predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> float:
    order = np.argsort(-predictions, axis=0, kind="stable")
    ranked, hits = (
        np.take_along_axis(one, order, 0) for one in (predictions, labels * weights[:, None])
    )
    precisions = hits.cumsum(axis=0) / np.maximum(weights[order].cumsum(axis=0), 1e-300)
    # Rows that tie are taken together, at the precision after the last of them.
    is_last = np.r_[np.diff(ranked, axis=0) != 0, np.ones((1, ranked.shape[1]), bool)]
    last = np.where(is_last, np.arange(len(ranked))[:, None], len(ranked))
    last = np.minimum.accumulate(last[::-1])[::-1]
    sums, true = (hits * np.take_along_axis(precisions, last, 0)).sum(axis=0), hits.sum(axis=0)
    return float(np.mean(sums[true > 0] / true[true > 0])) if true.any() else np.nan


@dataclass(frozen=True)
class TagsTarget(Target):
    """It is learnt by regression on its 0s and 1s, so that one fit serves all tags."""

    tag = "tags-target"
    kind = "tags"
    metrics: ClassVar[dict[str, Metric]] = {
        "brier_loss": Metric("squared error", lambda target, *rows: target.losses(*rows), -1),
        "average_precision": Metric("mean average precision", _average_precision, is_by_row=False),
        "micro_f1": Metric("micro F1", _micro_f1, is_by_row=False),
        "macro_f1": Metric("macro F1", _macro_f1, is_by_row=False),
    }

    tags: list[str]
    separator: str = ";"
    thresholds: np.ndarray | float = 0.5
    """A tag is given if its probability is above this."""

    @property
    def width(self) -> int:
        return len(self.tags)

    @property
    def probability_names(self) -> list[str]:
        return self.tags

    def is_known(self, labels: np.ndarray) -> np.ndarray:
        """No row has its tags before any tag is named."""
        return np.asarray(super().is_known(labels) & bool(labels.shape[1]))

    def default_metric(self, labels: np.ndarray) -> str:
        """A study's methods tune no thresholds, so there it is the squared error."""
        return "micro_f1"

    def decode(self, predictions: np.ndarray) -> np.ndarray:
        return np.asarray(predictions > self.thresholds, float)

    def network_loss(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        """On the scale that the other learners have, where 0.5 is even odds."""
        # By the tensor's own methods: an import would put torch in the key of every table's job.
        logits = 4 * outputs - 2
        return (logits.logaddexp(logits.new_zeros(())) - encoded * logits).mean()

    def calibrate(
        self, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, is_calibrated: bool
    ) -> Sigmoid:
        """Platt's scaling for each tag. A rare one borrows its slope from the others."""
        from scipy.optimize import minimize

        count, width, each = weights.sum(), self.width, weights[:, None]
        shares = (weights @ labels + 0.5) / (count + 1)
        means, smoothed = weights @ scores / count, (count * labels + shares) / (count + 1)
        # So that a slope of 1 moves the probability as far as the score moves, near the mean.
        units = 1 / np.maximum(shares * (1 - shares), 0.25 * np.mean(shares * (1 - shares)))
        centred = (scores - means) * units
        deviations = np.r_[SHARED_SLOPE, np.repeat([OWN_SLOPE, SHIFT], width)]

        def parts(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return np.exp(point[0] + point[1 : width + 1]), logit(shares) + point[width + 1 :]

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, shifts = parts(point)
            odds = slopes * centred + shifts
            residuals = (expit(odds) - smoothed) * each
            by_slope = (residuals * centred).sum(axis=0) * slopes
            gradient = np.r_[by_slope.sum(), by_slope, residuals.sum(axis=0)]
            total = ((np.logaddexp(0, odds) - smoothed * odds) * each).sum()
            return total + ((point / deviations) ** 2).sum() / 2, gradient + point / deviations**2

        start, bounds = np.zeros(len(deviations)), [(-6, 6)] * len(deviations)
        slopes, shifts = parts(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
        return Sigmoid(slopes * units, shifts - slopes * units * means)

    def tuned(
        self, metric: str, predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> Self:
        """Half the best F1 is the best threshold (Lipton et al. 2014), for each tag or all."""
        axis, thresholds = 0 if metric == "macro_f1" else None, np.zeros(self.width)
        for _ in range(10):
            taken = (predictions > thresholds) * weights[:, None]
            expected = taken.sum(axis) + (predictions * weights[:, None]).sum(axis)
            thresholds = np.full(
                self.width, (predictions * taken).sum(axis) / np.maximum(expected, 1e-300)
            )
        return replace(self, thresholds=thresholds)

    def named(self, labels: np.ndarray) -> np.ndarray:
        tags = np.array(self.tags, object)
        return np.array([self.separator.join(tags[row > 0]) or NO_TAG for row in labels], object)

    def is_unsure(self, predictions: np.ndarray) -> np.ndarray:
        """F1's threshold is often far under a half, so a tag may be given though it is unlikely."""
        rightness = np.where(self.decode(predictions), predictions, 1 - predictions)
        return np.asarray((rightness < SURE).any(axis=1))
