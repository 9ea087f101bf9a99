"""Scoring out-of-fold predictions in the user's metric, with intervals by independent unit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from transferlab.comparison.cross_validation import OutOfFold
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.targets.target import Calibration, Metric, Target
from transferlab.evaluation.verdicts import UnitLosses, Verdict, judge_relative

DRAWS = 300
# With less than this share of the trivial loss on classes, what is left is only how sure a model
# dares to be.
SOLVED = 0.02


@dataclass(frozen=True)
class Scorer:
    """Its arrays have an entry for each prediction, in the order of `OutOfFold`."""

    target: Target
    name: str
    rows: np.ndarray
    rounds: np.ndarray
    units: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, metric: str | None, tested: OutOfFold) -> "Scorer":
        labels = dataset.labels
        target = dataset.target.fitted_to(labels[dataset.labelled], labels[dataset.source])
        name = metric or target.default_metric(labels[dataset.scored])
        return cls(target, name, tested.rows, tested.rounds, tested.units, labels[tested.rows])

    @property
    def metric(self) -> Metric:
        return self.target.metrics[self.name]

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, ...]:
        return np.unique(self.rows, return_index=True, return_inverse=True, return_counts=True)

    @property
    def first(self) -> np.ndarray:
        """Each row's first prediction."""
        return self._distinct[1]

    @cached_property
    def weights(self) -> np.ndarray:
        """Those of one row's predictions sum to 1."""
        _, _, row_of, times = self._distinct
        return np.asarray(1 / times[row_of])

    def first_round(self) -> "Scorer":
        parts = (self.rows, self.rounds, self.units, self.labels)
        return Scorer(self.target, self.name, *(part[self.rounds == 0] for part in parts))

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Their mean over the rounds, in the order of `first`."""
        means = np.zeros((len(self.first), *values.shape[1:]))
        np.add.at(means, self._distinct[2], (values.T * self.weights).T)
        return means

    def calibration(self, found: OutOfFold) -> Calibration:
        return self.target.calibrate(found.scores, self.labels, self.weights, found.is_calibrated)

    def calibrated(self, found: OutOfFold) -> np.ndarray:
        return self.calibration(found).predictions(found.scores)

    def tuned(self, predictions: np.ndarray) -> Target:
        """The target, decoding these predictions as is best for the metric."""
        return self.target.tuned(self.name, predictions, self.labels, self.weights)

    def score(self, predictions: np.ndarray) -> float:
        """The mean over the rounds."""
        target, each = self.tuned(predictions), self._each_round
        return float(
            np.mean([target.score(self.name, predictions[n], self.labels[n]) for n in each])
        )

    @cached_property
    def _each_round(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.rounds == number) for number in np.unique(self.rounds)]

    def loss(self, predictions: np.ndarray) -> float:
        return float(np.average(self.target.losses(predictions, self.labels), weights=self.weights))

    def draws(self, predictions: np.ndarray, target: Target | None = None) -> np.ndarray:
        """Its scores on bootstrap samples of the units, which are the same in every call."""
        target, metric = target or self.tuned(predictions), self.metric
        if np.ndim(each := metric.function(target, predictions, self.labels)):
            means = np.array(
                [
                    [each[n] @ times[n] / (times[n].sum() or np.nan) for n in self._each_round]
                    for times in self._bootstrap()
                ]
            )
            return np.asarray(np.nanmean(np.sqrt(means) if metric.is_root else means, axis=1))
        samples = ([n.repeat(times[n]) for n in self._each_round] for times in self._bootstrap())
        scores = [
            [metric.score(target, predictions[n], self.labels[n]) for n in s] for s in samples
        ]
        return np.asarray(np.mean(scores, axis=1))

    def _bootstrap(self) -> Iterator[np.ndarray]:
        """For each sample, how often it has each prediction."""
        units, unit_of = np.unique(self.units, return_inverse=True)
        random, even = generator("intervals"), np.full(len(units), 1 / len(units))
        return (random.multinomial(len(units), even)[unit_of] for _ in range(DRAWS))

    @property
    def least_half_width(self) -> float:
        """No mistake in n rows is no certainty: by the rule of three, 3 in n may still be wrong."""
        return 3 / len(self.first) * self.metric.is_share

    def around(self, score: float, predictions: np.ndarray) -> list[float]:
        low, high = interval(self.draws(predictions))
        return [max(min(low, score - self.least_half_width), 0.0), max(high, score)]

    @cached_property
    def trivial(self) -> np.ndarray:
        """The one prediction of a model that looks at no input."""
        return self.target.trivial(self.labels[self.first], self.name)

    def trivial_score(self, labels: np.ndarray) -> float:
        return self.target.score(self.name, np.tile(self.trivial, (len(labels), 1)), labels)

    def beats_trivial(self, predictions: np.ndarray) -> bool:
        return (
            self.contrast(predictions, np.tile(self.trivial, (len(self.rows), 1))).outcome
            == "helps"
        )

    def contrast(self, ours: np.ndarray, theirs: np.ndarray) -> Verdict:
        """On the share of their loss that our predictions save."""
        own, other = (
            UnitLosses.of(self.target.losses(one, self.labels) * self.weights, self.units)
            for one in (ours, theirs)
        )
        found, worse = judge_relative(own, other), max(self.loss(ours), self.loss(theirs))
        if self.target.is_categorical and worse < SOLVED * self.loss(self.trivial):
            return Verdict(found.gain, found.interval, "inconclusive")
        return found


def interval(draws: np.ndarray) -> list[float]:
    return [float(end) for end in np.nanquantile(draws, [0.025, 0.975])]
