"""What the linear multi-task estimators share.

Each minimises  ½ Σₜ ‖Xₜwₜ − yₜ‖² + penalty(W),  where W has a row for each feature and a column for
each task. Features and labels are standardised over all rows first, and a constant feature is
added, so a task's own level is penalised like any other coefficient.
"""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data


class MultiTaskRegressor(RegressorMixin, BaseEstimator):
    """After `fit`, `coef_` is (tasks, features), with the tasks in the order of `tasks_`."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"tasks": True}
    __metadata_request__predict: ClassVar[dict[str, bool]] = {"tasks": True}
    __metadata_request__score: ClassVar[dict[str, bool]] = {"tasks": True}

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    @abstractmethod
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """From each XₜᵀXₜ and Xₜᵀyₜ, the matrices (parts, tasks, features) that add up to Wᵀ."""

    def fit(self, X: Any, y: Any, tasks: Any = None) -> Self:
        """Fit all tasks at once.

        Args:
            X: The features, of shape (rows, features).
            y: Each row's number.
            tasks: Each row's task, by any name or number. By default, there is one task.
        """
        if min(self.get_params().values()) <= 0:
            raise ValueError(f"penalties must be positive, got {self.get_params()}")
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        self.tasks_, index = np.unique(_task_column(tasks, len(X)), return_inverse=True)
        scaler, centre, spread = StandardScaler().fit(X), np.mean(y), np.std(y) or 1.0
        design, y = np.column_stack([scaler.transform(X), np.ones(len(X))]), (y - centre) / spread
        members = np.split(np.argsort(index, kind="stable"), np.cumsum(np.bincount(index))[:-1])
        self.grams_ = np.array([design[rows].T @ design[rows] for rows in members])
        self.moments_ = np.array([y[rows] @ design[rows] for rows in members])
        self.parts_ = self._solve(self.grams_, self.moments_)
        weights = self.parts_.sum(axis=0) * spread
        self.coef_ = weights[:, :-1] / scaler.scale_
        self.intercept_ = weights[:, -1] + centre - self.coef_ @ scaler.mean_
        return self

    def predict(self, X: Any, tasks: Any = None) -> np.ndarray:
        """Each row's number, by the weights of its task, which must have had training rows."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        names = _task_column(tasks, len(X))
        if len(unseen := np.setdiff1d(names, self.tasks_)):
            raise ValueError(f"task {unseen[0]} had no training rows")
        index = np.searchsorted(self.tasks_, names)
        return np.asarray(np.einsum("ij,ij->i", X, self.coef_[index]) + self.intercept_[index])

    def score(self, X: Any, y: Any, sample_weight: Any = None, tasks: Any = None) -> float:
        return float(r2_score(y, self.predict(X, tasks), sample_weight=sample_weight))


class TwoPenaltyRegressor(MultiTaskRegressor):
    def __init__(self, alpha: float = 1.0, beta: float = 1.0) -> None:
        self.alpha = alpha
        self.beta = beta


def _task_column(tasks: Any, rows: int) -> np.ndarray:
    column: np.ndarray = np.zeros(rows, int) if tasks is None else column_or_1d(tasks)
    if len(column) != rows:
        raise ValueError(f"X has {rows} rows, but tasks has {len(column)}")
    return column
