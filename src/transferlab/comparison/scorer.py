"""Scoring out-of-fold predictions in the user's metric, with intervals by independent unit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaincinv

from transferlab.comparison.cross_validation import HeldOutRows, OutOfFold
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.targets.target import Calibration, Metric, Target
from transferlab.evaluation.verdicts import UnitLosses, Verdict, judge_relative

DRAWS, ENDS = 300, np.array([0.025, 0.975])
# With less than this share of the trivial loss on classes, what is left is only how sure a model
# dares to be.
SOLVED = 0.02


@dataclass(frozen=True)
class Scorer:
    """Its arrays have an entry for each prediction, in the order of `tested`."""

    target: Target
    name: str
    tested: HeldOutRows
    labels: np.ndarray
    row_weights: np.ndarray
    trivials: np.ndarray
    """The predictions of a model that looks at no input; in forward validation, at no later row."""

    @classmethod
    def of(cls, dataset: Dataset, metric: str | None, tested: HeldOutRows) -> "Scorer":
        labels, rows = dataset.labels, tested.rows
        target = dataset.target.fitted_to(labels[dataset.labelled], labels[dataset.source])
        name = metric or target.default_metric(labels[dataset.scored])
        weights = np.ones(len(labels)) if dataset.weights is None else dataset.weights

        def trivial(known: np.ndarray) -> np.ndarray:
            return target.trivial(labels[known], name, weights[known])

        known, trivials = (
            dataset.scored,
            np.tile(trivial_prediction(dataset, name, target), (len(rows), 1)),
        )
        for origin in np.unique(tested.origins):
            if dataset.times is not None and len(before := known[dataset.times[known] <= origin]):
                trivials[tested.origins == origin] = trivial(before)
        return cls(target, name, tested, labels[rows], weights[rows], trivials)

    def where(self, index: np.ndarray) -> "Scorer":
        parts = (part[index] for part in (self.labels, self.row_weights, self.trivials))
        return Scorer(self.target, self.name, self.tested.where(index), *parts)

    @property
    def metric(self) -> Metric:
        return self.target.metrics[self.name]

    @property
    def labels_vary(self) -> bool:
        return bool((self.labels != self.labels[0]).any())

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, ...]:
        return np.unique(self.tested.rows, True, True, True)

    @property
    def first(self) -> np.ndarray:
        """Each row's first prediction."""
        return self._distinct[1]

    @cached_property
    def weights(self) -> np.ndarray:
        """Those of one row's predictions sum to that row's weight."""
        _, _, row_of, times = self._distinct
        return np.asarray(self.row_weights / times[row_of])

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Their mean over each row's predictions, in the order of `first`."""
        _, _, row_of, times = self._distinct
        means = np.zeros((len(times), *values.shape[1:]))
        np.add.at(means, row_of, (values.T / times[row_of]).T)
        return means

    def calibration(self, found: OutOfFold) -> Calibration:
        return self.target.calibrate(found.scores, self.labels, self.weights, found.is_calibrated)

    def calibrated(self, found: OutOfFold) -> np.ndarray:
        return self.calibration(found).predictions(found.scores)

    def tuned(self, predictions: np.ndarray) -> Target:
        """The target, decoding these predictions as is best for the metric."""
        return self.target.tuned(self.name, predictions, self.labels, self.weights)

    def score(self, predictions: np.ndarray, target: Target | None = None) -> float:
        """The mean over the rounds."""
        target = target or self.tuned(predictions)
        each = [
            target.score(self.name, predictions[n], self.labels[n], self.row_weights[n])
            for n in self._each_round
        ]
        return float(np.mean(each))

    @cached_property
    def _each_round(self) -> list[np.ndarray]:
        rounds = self.tested.rounds
        return [np.flatnonzero(rounds == number) for number in np.unique(rounds)]

    def loss(self, predictions: np.ndarray) -> float:
        return float(np.average(self.target.losses(predictions, self.labels), weights=self.weights))

    def unit_losses(self, predictions: np.ndarray) -> UnitLosses:
        losses = self.target.losses(predictions, self.labels)
        return UnitLosses.of(losses, self.tested.units, weights=self.weights)

    def draws(self, predictions: np.ndarray, target: Target | None = None) -> np.ndarray:
        """Its scores on bootstrap samples of the units, which are the same in every call."""
        target, metric = target or self.tuned(predictions), self.metric
        each = metric.function(target, predictions, self.labels) if metric.is_by_row else None

        def score(rows: np.ndarray, weights: np.ndarray) -> float:
            if each is None:
                return metric.score(target, predictions[rows], self.labels[rows], weights)
            return float(each[rows] @ weights / weights.sum()) ** (0.5 if metric.is_root else 1)

        return np.array(
            [
                np.mean([score(n, w[n]) for n in self._each_round if w[n].any()])
                for w in self._bootstrap()
            ]
        )

    def _bootstrap(self) -> Iterator[np.ndarray]:
        """For each sample, each prediction's weight in it."""
        units, unit_of = np.unique(self.tested.units, return_inverse=True)
        random, even = generator("intervals"), np.full(len(units), 1 / len(units))
        return (
            random.multinomial(len(units), even)[unit_of] * self.row_weights for _ in range(DRAWS)
        )

    @property
    def least_half_width(self) -> float:
        """No mistake in n rows is no certainty: by the rule of three, 3 in n may still be wrong."""
        return 3 / len(self.first) * self.metric.is_share

    def around(
        self, score: float, predictions: np.ndarray, target: Target | None = None
    ) -> list[float]:
        """The score's 95% interval. The bootstrap's has no width where no sample has a mistake."""
        ends = [score, *interval(self.draws(predictions, target))]
        if self.metric.sign > 0:  # so it is at least Jeffreys' for a share
            weights = self.row_weights[self.first]
            count = weights.sum() ** 2 / (weights @ weights)  # Kish's effective number of rows
            if not self.metric.is_by_row:  # which then goes by the rows of each class
                sizes = self.target.encode(self.labels[self.first]).sum(axis=0)
                count = min(count, np.count_nonzero(sizes) ** 2 / (1 / sizes[sizes > 0]).sum())
            ends += betaincinv(count * score + 0.5, count * (1 - score) + 0.5, ENDS).tolist()
            ends += [float(ENDS[0] ** (1 / count))] * (score == 1)  # Clopper and Pearson's
        return [min(ends), max(ends)]

    @property
    def trivial_score(self) -> float:
        return self.score(self.trivials, self.trivial_target)

    @property
    def trivial_target(self) -> Target:
        """F1 may be best with a class or tags that most rows lack, so the baseline gets those."""
        is_plain = self.target.is_categorical and self.name != "f1"
        return self.target if is_plain or not len(self.labels) else self.tuned(self.trivials)

    def beats_trivial(self, predictions: np.ndarray) -> bool:
        return self.contrast(predictions, self.trivials).outcome == "helps"

    def contrast(self, ours: np.ndarray, theirs: np.ndarray) -> Verdict:
        """On the share of their loss that our predictions save."""
        found = judge_relative(self.unit_losses(ours), self.unit_losses(theirs))
        if self.is_solved(ours, theirs):
            return Verdict(found.gain, found.interval, "inconclusive")
        return found

    def is_solved(self, *predictions: np.ndarray) -> bool:
        """Whether each of them tells the classes apart almost perfectly."""
        worst = max(map(self.loss, predictions))
        return self.target.is_categorical and worst < SOLVED * self.loss(self.trivials)


def interval(draws: np.ndarray) -> list[float]:
    return [float(end) for end in np.nanquantile(draws, ENDS)]


def trivial_prediction(dataset: Dataset, metric: str, target: Target | None = None) -> np.ndarray:
    """From all the labels, for new rows. With none, every class is as likely."""
    if not len(rows := dataset.scored):
        return np.full(dataset.target.width, 1 / dataset.target.width)
    weights = None if dataset.weights is None else dataset.weights[rows]
    return (target or dataset.target).trivial(dataset.labels[rows], metric, weights)
