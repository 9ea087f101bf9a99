"""One of several classes. A label is a position among their names, or −1 for none of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
from scipy.special import expit, log_softmax, softmax

from transferlab.datasets.targets.target import Calibration, Metric, Target

if TYPE_CHECKING:
    from torch import Tensor

# A class with less than this part of an equal share is rare, unless it is only a stray label.
RARE, FEWEST_OF_A_RARE_CLASS = 0.4, 3
UNSURE_BELOW = 0.6
# The p-value at which the labels show that the target lacks a class of the source.
SHOWN_ABSENT = 0.01
# Prior standard deviations of the log of the scale, and of the pull toward common classes. A model
# that gives probabilities knows better than a few labels do.
PRIOR_DEVIATIONS = {True: np.array([0.2, 0.2]), False: np.array([2.0, 1.0])}


def class_shares(labels: np.ndarray, classes: int, counts: np.ndarray | None = None) -> np.ndarray:
    """The labels' shares, shrunk toward equal ones as far as chance explains the difference."""
    totals = np.bincount(labels, counts, classes)
    shares = totals / (totals.sum() or 1)
    chi_square = totals.sum() * classes * float(np.sum((shares - 1 / classes) ** 2))
    shrinkage = (classes - 1) / max(chi_square, classes - 1, 1)  # James and Stein's
    return np.asarray((1 - shrinkage) * shares + shrinkage / classes)


def with_unseen(shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The classes with no label together are as common as those with one (Good and Turing)."""
    unseen, once = sizes == 0, np.count_nonzero((sizes > 0) & (sizes < 1.5))
    return np.asarray(
        np.maximum(shares, unseen * (once + 0.5) / (sizes.sum() or 1) / max(unseen.sum(), 1))
    )


def possible_classes(in_target: np.ndarray, in_source: np.ndarray) -> np.ndarray:
    """From each class's labels in both: all but those that the target is shown to lack."""
    from scipy.special import pdtrc

    is_seen, shares = in_target > 0, in_source / max(in_source.sum(), 1)
    if not in_source[is_seen].any():  # the source is about something else
        return is_seen
    if is_seen.sum() < 2:  # there would be nothing left to tell apart
        return np.asarray(is_seen | (in_source > 0))
    by_chance = (1 - shares) ** in_target.sum()
    # Each absence may be chance, and yet so many not. But while some class has turned up only
    # once, others have yet to.
    are_many = pdtrc((~is_seen).sum() - 1, by_chance.sum()) < SHOWN_ABSENT
    is_complete = are_many and not (in_target == 1).any()
    return np.asarray(is_seen | ((by_chance > SHOWN_ABSENT) & (in_source > 1) & (not is_complete)))


@dataclass(frozen=True)
class Softmax(Calibration):
    tag = "softmax"

    scale: float = 1.0
    shifts: np.ndarray | float = 0.0

    @classmethod
    def fit(
        cls,
        scores: np.ndarray,
        one_hot: np.ndarray,
        weights: np.ndarray,
        directions: np.ndarray,
        prior_deviations: np.ndarray,
        is_calibrated: bool = False,
    ) -> Self:
        """Temperature scaling, with shifts that are a sum of multiples of the `directions`.

        The log of the scale and those multiples have normal priors about 0. Labels are smoothed by
        one row's worth, so few rows never give certainty (Platt 1999).
        """
        from scipy.optimize import minimize

        count, weights = weights.sum(), weights[:, None]
        smoothed = (count * one_hot + 1 / one_hot.shape[1]) / (count + 1)
        centred = scores - scores.mean(axis=-1, keepdims=True)
        unit = 1.0 if is_calibrated else float(centred.std()) or 1.0

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            scaled = np.exp(point[0]) / unit * centred
            logs = log_softmax(scaled + point[1:] @ directions, axis=-1)
            residuals = (np.exp(logs) - smoothed) * weights
            gradient = np.r_[(residuals * scaled).sum(), directions @ residuals.sum(axis=0)]
            prior = ((point / prior_deviations) ** 2).sum() / 2
            return prior - (smoothed * logs * weights).sum(), point / prior_deviations**2 + gradient

        start, bounds = np.zeros(len(prior_deviations)), [(-6, 6)] * len(prior_deviations)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(float(np.exp(best[0]) / unit), best[1:] @ directions)

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(self.scale * scores + self.shifts, axis=-1))


def _totals(
    target: "ClassTarget", predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    """For each class, then for those that the model lacks: right, true and predicted rows."""
    size, decisions = target.width + 1, target.decode(predictions)
    counted = (
        (labels % size, weights * (labels == decisions)),
        (labels % size, weights),
        (decisions, weights),
    )
    return tuple(np.bincount(classes, each, size) for classes, each in counted)


def _balanced_accuracy(target: "ClassTarget", *rows: np.ndarray) -> float:
    right, true, _ = _totals(target, *rows)
    return float(np.mean(right[true > 0] / true[true > 0]))


def _f1(target: "ClassTarget", *rows: np.ndarray) -> float:
    right, true, predicted = _totals(target, *rows)
    each = 2 * right / np.maximum(true + predicted, 1e-12)
    return float(each[target.positive] if target.width == 2 else each[true > 0].mean())


def _auc(
    _: "ClassTarget", predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> float:
    """The mean of each class against the rest. NaN if there is only one."""
    areas = []
    for label, probabilities in enumerate(predictions.T):
        ranks = np.unique(probabilities, return_inverse=True)[1]
        own, others = (
            np.bincount(ranks, weights * (is_own == (labels == label))) for is_own in (True, False)
        )
        if own.any() and others.any():
            areas.append(own @ (others.cumsum() - others / 2) / own.sum() / others.sum())
    return float(np.mean(areas)) if areas else np.nan


def _log_losses(_: "ClassTarget", predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    own = predictions[np.arange(len(labels)), labels] * (labels >= 0)
    return np.asarray(-np.log(np.maximum(own, 1e-15)))


@dataclass(frozen=True)
class ClassTarget(Target):
    tag = "class-target"
    kind = "classes"
    is_categorical = True
    missing = -1
    metrics: ClassVar[dict[str, Metric]] = {
        "error": Metric("error", lambda t, found, labels: t.decode(found) != labels, -1, True),
        "accuracy": Metric("accuracy", lambda t, found, labels: t.decode(found) == labels, 1, True),
        "balanced_accuracy": Metric(
            "balanced accuracy", _balanced_accuracy, is_share=True, is_by_row=False
        ),
        "f1": Metric("F1", _f1, is_by_row=False),
        "auc": Metric("AUC", _auc, is_by_row=False),
        "log_loss": Metric("log loss", _log_losses, -1),
    }

    classes: list[str]
    positive: int = 1
    """Of two classes, the one that F1 is about."""
    decision_weights: np.ndarray | float = 1.0
    """What each class's probability is multiplied by before the largest wins."""
    dtype: Literal["text", "integer", "boolean"] = "text"
    """How classes are given back. Only a data frame says that its labels are not text."""

    @classmethod
    def of(cls, name: str, values: Sequence[object] | np.ndarray) -> tuple[Self, np.ndarray]:
        """The target and its labels, from each row's class by any name or number."""
        names, labels = np.unique(np.asarray(values), return_inverse=True)
        return cls(name, list(map(str, names.tolist()))), labels

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls("class", list(map(str, range(count))))

    @property
    def width(self) -> int:
        return len(self.classes)

    @property
    def class_names(self) -> list[str]:
        return self.classes

    @property
    def reported_metrics(self) -> dict[str, str]:
        return {f"{self.name}_accuracy": "accuracy"}

    def is_known(self, labels: np.ndarray) -> np.ndarray:
        return labels >= 0

    def encode(self, labels: np.ndarray) -> np.ndarray:
        return np.asarray(labels[:, None] == np.arange(self.width), float)

    def decode(self, predictions: np.ndarray) -> np.ndarray:
        return np.asarray((predictions * self.decision_weights).argmax(axis=-1))

    def residuals(self, predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Their squares sum to Brier's score."""
        return np.asarray(super().residuals(predictions, labels) / 2**0.5)

    def smooth_losses(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Mistakes, softened so that near misses count too. Being surer gains a model nothing."""
        own = labels[:, None] == np.arange(scores.shape[1])
        margins = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
        return np.asarray(expit(-4 * margins / (np.sqrt(np.mean(margins**2)) or 1)))

    def network_loss(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        """The cross-entropy."""
        return -(encoded * outputs.log_softmax(dim=1)).sum(dim=1).mean()

    def default_metric(self, labels: np.ndarray) -> str:
        return self._metric_for(np.bincount(labels))

    def _metric_for(self, sizes: np.ndarray) -> str:
        """Accuracy would reward never predicting a rare class."""
        fewest = min(FEWEST_OF_A_RARE_CLASS, self.width)
        is_rare = (sizes < RARE * sizes.sum() / self.width) & (sizes.round() >= fewest)
        return "balanced_accuracy" if is_rare.any() else "accuracy"

    def trivial(
        self, labels: np.ndarray, metric: str = "", weights: np.ndarray | None = None
    ) -> np.ndarray:
        sizes = np.bincount(labels, weights, self.width)
        return np.asarray(sizes / sizes.sum())

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def calibrate(
        self, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, is_calibrated: bool
    ) -> Softmax:
        """One shift pulls toward the common classes. Few labels could not fit one for each."""
        sizes = np.bincount(labels, weights, self.width)
        commonness = np.log(with_unseen(class_shares(labels, self.width, weights), sizes) + 1e-6)
        priors, truth = PRIOR_DEVIATIONS[is_calibrated], self.encode(labels)
        return Softmax.fit(scores, truth, weights, commonness[None], priors, is_calibrated)

    def tuned(
        self, metric: str, predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> Self:
        sizes = np.bincount(labels, weights, self.width)
        return self.deciding_for(metric, predictions, sizes / sizes.sum(), sizes)

    def deciding_for(
        self, metric: str, predictions: np.ndarray, shares: np.ndarray, sizes: np.ndarray
    ) -> Self:
        """With the decision weights under which the largest product is the best bet.

        `shares` are the classes' among the rows to predict, and `sizes` count their labels.
        """
        if metric in ("auc", "log_loss"):  # they have no threshold, but `predict` needs one
            metric = self._metric_for(sizes)
        if metric == "f1" and self.width == 2:
            # The best threshold is half the best F1 (Lipton et al. 2014), which is found in turns.
            probabilities, threshold = predictions[:, self.positive], 0.0
            for _ in range(10):
                taken = probabilities > threshold
                threshold = (probabilities * taken).sum() / (taken.sum() + probabilities.sum())
            weights = np.where(np.arange(2) == self.positive, 1 - threshold, threshold)
            return replace(self, decision_weights=weights)
        power = {"balanced_accuracy": 1.0, "f1": 0.5}.get(metric)
        # With a row more of each class, so that a class of one row is not predicted everywhere.
        return replace(
            self, decision_weights=(shares + 1 / sizes.sum()) ** -power if power else 1.0
        )

    def named(self, labels: np.ndarray) -> np.ndarray:
        names: list[object] = list(self.classes)
        if self.dtype != "text":
            names = [
                int(n) if self.dtype == "integer" else n.lower() == "true" for n in self.classes
            ]
        return np.asarray(np.array(names, object if self.dtype == "text" else None)[labels])

    def describe(
        self, predictions: np.ndarray, stretch: np.ndarray | float = 1
    ) -> dict[str, np.ndarray]:
        return {"probability": predictions[np.arange(len(predictions)), self.decode(predictions)]}

    def is_unsure(self, predictions: np.ndarray) -> np.ndarray:
        return self.describe(predictions)["probability"] < UNSURE_BELOW
