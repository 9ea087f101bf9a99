"""Features that all tasks use, plus a few that single tasks use (Jalali et al. 2010).

The first part pays alpha for each feature's largest magnitude, the second beta for every entry.
"""

import numpy as np

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor
from transferlab.methods.multitask.linear.splitting import (
    Shrink,
    admm,
    shrink_entries,
    shrink_maxima,
)


class DirtyRegressor(TwoPenaltyRegressor):
    """Regression tasks with block-sparse shared weights, plus sparse ones of their own.

    Args:
        alpha: The weight of the penalty on the features that the tasks share.
        beta: The weight of the penalty on the weights of single tasks.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = DirtyRegressor(alpha=2, beta=1).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> model.coef_[:, 0].round()
        array([1., 2., 3.])
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        shrinks: list[Shrink] = [
            lambda w, step: shrink_maxima(w, self.alpha * step),
            lambda w, step: shrink_entries(w, self.beta * step),
        ]
        return admm(grams, moments, shrinks)


Estimator = DirtyRegressor
