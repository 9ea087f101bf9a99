"""Fitting one round's learner to weighted rows, for the default learner and for any other."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import has_fit_parameter

from transferlab.methods.boosting.rounds import BoostingRows, RoundLearner
from transferlab.methods.linear.design import LinearModel, SolverRows

WIDEST_SPREAD = 2.0
FARTHEST_MEAN = 10.0
"""In standard deviations from zero."""
SMALLEST_SIZE, LIGHTEST_WORD = 0.5, 1e-3
"""A column, or a word's, that is below this share of the others' size is scaled up."""


@dataclass(frozen=True)
class ColumnScaling:
    """Brings columns to like sizes, since the L2 penalty favours those in large units."""

    factors: np.ndarray
    shifts: np.ndarray
    """Subtracted first, from columns that vary little about a large mean."""

    @classmethod
    def fit(cls, features: Any, counts: np.ndarray) -> "ColumnScaling":
        if sparse.issparse(features):
            means, variances = mean_variance_axis(features, axis=0, weights=counts)
        else:
            means = np.average(features, 0, counts)
            variances = np.average((features - means) ** 2, 0, counts)
        spreads, filled = np.sqrt(variances), counts @ (features != 0) / counts.sum()
        varies = spreads > 1e-12 * np.abs(means)
        # A column that is mostly zero is as large as its other values: a rare flag is not tiny.
        sizes = spreads / np.sqrt(np.maximum(filled, 1e-300))
        wanted = min(sizes.max(), 1)
        # Rare columns that are no flags or counts are weighted words, whose sizes are meant.
        are_words = varies.any() and np.mean(((filled < 0.1) & (sizes < 0.9))[varies]) > 0.5
        is_small = varies & (sizes < wanted * (LIGHTEST_WORD if are_words else SMALLEST_SIZE))
        factors = WIDEST_SPREAD / np.maximum(spreads, WIDEST_SPREAD)
        factors[is_small] = wanted / sizes[is_small]
        return cls(factors, means * (varies & (np.abs(means) > FARTHEST_MEAN * spreads)))

    def transform(self, features: Any) -> Any:
        if self.shifts.any():
            shifts = sparse.csr_array(self.shifts[None])[np.zeros(features.shape[0], int)]
            features = features - (shifts if sparse.issparse(features) else self.shifts)
        return features @ sparse.diags_array(self.factors)

    def undo(self, model: LinearModel) -> LinearModel:
        """The same model, for the columns as they were."""
        coefficients = model.coefficients * self.factors[:, None]
        intercepts = model.intercepts - self.shifts @ coefficients
        return replace(model, coefficients=coefficients, intercepts=intercepts)


class WarmLinearLearner(RoundLearner):
    """Starts each round from the last round's solution, which is usually all but right."""

    def __init__(
        self,
        solver_rows: SolverRows,
        total_cost: Callable[[np.ndarray], float],
        scaling: ColumnScaling | None,
    ) -> None:
        self._scaling = scaling
        self._solver_rows = solver_rows
        self._solver = solver_rows.solver()
        self._total_cost = total_cost

    def fit(self, weights: np.ndarray) -> tuple[LinearModel, np.ndarray]:
        total = self._total_cost(weights) / self._solver_rows.variance
        solution = self._solver.solve(weights * (total / weights.sum()))
        predictions = self._solver_rows.predictions(self._solver.outputs)
        model = self._solver_rows.model(solution)
        return self._scaling.undo(model) if self._scaling else model, predictions


class ScikitLearner(RoundLearner):
    """Fits a fresh clone of a scikit-learn estimator each round."""

    def __init__(self, estimator: Any, rows: BoostingRows, random: np.random.RandomState) -> None:
        self._estimator = estimator
        self._features, self._labels, self._target = rows.features, rows.labels, rows.target
        self._random = random

    def fit(self, weights: np.ndarray) -> tuple[Any, np.ndarray]:
        model = clone(self._estimator)
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        model.set_params(**{name: self._random.randint(2**31 - 1) for name in unseeded})
        rows = np.flatnonzero(weights)
        if keyword := _weight_keyword(model):
            # Mean 1: weights that sum to 1 would divide an SVM's C by the number of rows.
            extra = {keyword: weights[rows] / weights[rows].mean()}
        else:
            rows, extra = resample(rows, weights[rows], self._random), {}
        if self._target.is_categorical and len(np.unique(self._labels[rows])) == 1:
            model, extra = DummyClassifier(), {}  # most learners refuse a single class
        # The weights are ours to give, whatever routing the caller has switched on.
        with config_context(enable_metadata_routing=False):
            model.fit(_safe_indexing(self._features, rows), self._labels[rows], **extra)
        return model, np.asarray(model.predict(self._features)).ravel()


def resample(rows: np.ndarray, weights: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """For a learner that takes no weights."""
    return np.asarray(random.choice(rows, len(rows), p=weights / weights.sum()))


def _weight_keyword(model: Any) -> str | None:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        inner = _weight_keyword(last)
        return f"{name}__{inner}" if inner else None
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
