"""One ridge regression on all rows, as if there were one task."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor


class PooledRidge(MultiTaskRegressor):
    """One set of weights for all tasks.

    Args:
        alpha: The weight of the squared penalty.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = PooledRidge(alpha=1).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> model.coef_[:, 0].round()
        array([2., 2., 2.])
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        system = grams.sum(axis=0) + self.alpha * np.eye(grams.shape[-1])
        return np.tile(np.linalg.solve(system, moments.sum(axis=0)), (1, len(moments), 1))


Estimator = PooledRidge
