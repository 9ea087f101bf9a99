"""The metric that a comparison is reported in, and how it turns probabilities into classes."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.sampling import generator
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.metrics import METRICS, Answered, Metric, MetricName, usual_metric

DRAWS = 300


@dataclass(frozen=True)
class Scorer:
    name: MetricName
    labels: np.ndarray
    groups: np.ndarray
    classes: int | None

    @classmethod
    def of(cls, examples: Examples, name: MetricName | None) -> "Scorer":
        labels, groups = examples.labels[examples.scored], examples.groups[examples.scored]
        return cls(name or usual_metric(labels, examples.classes), labels, groups, examples.classes)

    @property
    def metric(self) -> Metric:
        return METRICS[self.name]

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.classes or 0) / len(self.labels)

    @property
    def least_doubt(self) -> float:
        """No mistake in n rows is no certainty: by the rule of three, 3 in n may still be wrong."""
        return 3 / len(self.labels) * self.metric.is_share

    def preferences(
        self, held_out: np.ndarray, shares: np.ndarray | None = None
    ) -> np.ndarray | float:
        """What to multiply probabilities by, so that the largest is the best bet for the metric.

        `shares` are those of the classes, where they are not the labels' own.
        """
        name = self.name
        if name in ("auc", "log_loss"):  # they have no threshold, but `predict` needs one
            name = usual_metric(self.labels, self.classes)
        if name == "f1" and self.classes == 2:
            # The best threshold is half the best F1 (Lipton et al. 2014), which is found in turns.
            chances, threshold = held_out[..., self._positive], 0.0
            for _ in range(10):
                taken = chances > threshold
                threshold = (chances * taken).sum() / (taken.sum() + chances.sum())
            return np.where(np.arange(2) == self._positive, 1 - threshold, threshold)
        power = {"balanced_accuracy": 1.0, "f1": 0.5}.get(name)
        if not power:
            return 1.0
        # With a row more of each class, so that a class of one row is not predicted everywhere.
        shares = self.shares if shares is None else shares
        return np.asarray((shares + 1 / len(self.labels)) ** -power)

    def answered(
        self, answers: np.ndarray, preferences: np.ndarray | float, labels: np.ndarray
    ) -> Answered:
        if not self.classes:
            return Answered(answers, answers[:, 0], labels)
        return Answered(answers, (answers * preferences).argmax(axis=1), labels, self._positive)

    def rounds(self, held_out: np.ndarray) -> list[Answered]:
        preferences = self.preferences(held_out)
        return [self.answered(answers, preferences, self.labels) for answers in held_out]

    def score(self, held_out: np.ndarray) -> float:
        """The mean over the rounds of cross-validation."""
        return float(np.mean(list(map(self.metric.score, self.rounds(held_out)))))

    def draws(self, rounds: list[Answered], groups: np.ndarray) -> np.ndarray:
        """Its scores on resampled groups. The same groups give the same samples."""
        random, order = generator("intervals"), np.argsort(groups, kind="stable")
        sizes = np.unique(groups, return_counts=True)[1]
        scores = []
        for _ in range(DRAWS):
            times = random.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)))
            rows = np.repeat(order, np.repeat(times, sizes))
            scores.append(np.mean([self.metric.score(found.rows(rows)) for found in rounds]))
        return np.array(scores)

    def trivial(self, rows: int) -> np.ndarray:
        """The answers of a model that looks at no column."""
        middle = np.median if self.name == "mae" else np.mean
        return np.tile(self.shares if self.classes else [middle(self.labels)], (rows, 1))

    def trivial_score(self, labels: np.ndarray) -> float:
        """Of always giving the commonest class, or the middle number."""
        return self.metric.score(self.answered(self.trivial(len(labels)), 1.0, labels))

    @property
    def _positive(self) -> int:
        """The rarer of two classes."""
        return int(self.shares[1] <= self.shares[0])


def interval(draws: np.ndarray) -> list[float]:
    return [float(end) for end in np.nanquantile(draws, [0.025, 0.975])]
