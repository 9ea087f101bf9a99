"""Tasks choose features together: the penalty sums each feature's norm (Argyriou 2008)."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor
from transferlab.methods.multitask.linear.splitting import admm, shrink_groups


class L21Regressor(MultiTaskRegressor):
    """Regression tasks that select their features together.

    Args:
        alpha: The weight of the penalty. A larger one sets more features to zero in all tasks.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = L21Regressor(alpha=5).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> (np.abs(model.coef_) > 0).any(axis=0)
        array([ True, False, False, False])
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return admm(grams, moments, [lambda w, step: shrink_groups(w, self.alpha * step, 0)])


Estimator = L21Regressor
