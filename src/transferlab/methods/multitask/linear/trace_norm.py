"""The tasks share a few directions: the penalty sums the singular values (Ji and Ye 2009)."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor
from transferlab.methods.multitask.linear.splitting import admm, shrink_singular_values


class TraceNormRegressor(MultiTaskRegressor):
    """Regression tasks whose weights form a matrix of low rank.

    Args:
        alpha: The weight of the penalty. A larger one leaves fewer shared directions.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = TraceNormRegressor(alpha=5).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> int(np.linalg.matrix_rank(model.coef_, tol=1e-6))
        1
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return admm(grams, moments, [lambda w, step: shrink_singular_values(w, self.alpha * step)])


Estimator = TraceNormRegressor
