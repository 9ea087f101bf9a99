"""A quantity."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from transferlab.datasets.targets.target import Metric, Target

COVERAGE = 0.9


def _squared_errors(_: Target, predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray((predictions[:, 0] - labels) ** 2)


def _quantile(values: np.ndarray, share: float, weights: np.ndarray | None) -> float:
    if weights is None or not np.ptp(weights):
        return float(np.quantile(values, share))
    return float(np.quantile(values, share, method="inverted_cdf", weights=weights))


@dataclass(frozen=True)
class NumberTarget(Target):
    tag = "number-target"
    metrics: ClassVar[dict[str, Metric]] = {
        "rmse": Metric("RMSE", _squared_errors, -1, is_root=True, is_distance=True),
        "mae": Metric(
            "MAE", lambda _, found, labels: np.abs(found[:, 0] - labels), -1, is_distance=True
        ),
        "nmse": Metric("NMSE", lambda *given: _squared_errors(*given) / (given[2].var() or 1), -1),
    }

    least: float | None = None
    """No number is predicted below this."""
    half_range: float = 0.0
    """Most out-of-fold labels lay this near their prediction."""

    @property
    def reported_metrics(self) -> dict[str, str]:
        return {f"{self.name}_rmse": "rmse"}

    def trivial(
        self, labels: np.ndarray, metric: str = "", weights: np.ndarray | None = None
    ) -> np.ndarray:
        return np.array(
            [_quantile(labels, 0.5, weights) if metric == "mae" else np.average(labels, 0, weights)]
        )

    def clip(self, predictions: np.ndarray) -> np.ndarray:
        return predictions if self.least is None else np.maximum(predictions, self.least)

    def fitted_to(self, labels: np.ndarray, source_labels: np.ndarray) -> Self:
        """A count or a price is never negative, though a source may have a stray −1."""
        in_source = (source_labels < 0).sum() > max(1, len(source_labels) / 100)
        return replace(self, least=None if (labels < 0).any() or in_source else 0.0)

    def tuned(
        self, metric: str, predictions: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> Self:
        errors = np.abs(predictions[:, 0] - labels)
        return replace(self, half_range=_quantile(errors, COVERAGE, weights))

    def describe(
        self, predictions: np.ndarray, stretch: np.ndarray | float = 1
    ) -> dict[str, np.ndarray]:
        numbers, half = predictions[:, 0], self.half_range * stretch
        return {"low": self.clip(numbers - half), "high": numbers + half}
