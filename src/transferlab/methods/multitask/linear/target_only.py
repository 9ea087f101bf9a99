"""Ridge regression for each task on its own rows, with one tuned penalty for all."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor


class IndependentRidge(MultiTaskRegressor):
    """Separate weights for each task.

    Args:
        alpha: The weight of the squared penalty.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = IndependentRidge(alpha=0.1).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> model.coef_[:, 0].round()
        array([1., 2., 3.])
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        systems = grams + self.alpha * np.eye(grams.shape[-1])
        return np.linalg.solve(systems, moments[..., None])[None, ..., 0]


Estimator = IndependentRidge
