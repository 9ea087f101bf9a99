"""A few shared directions, plus a few outlier tasks (Chen, Zhou and Ye 2011).

The first part pays alpha for its singular values, the second beta for each task's norm.
"""

import numpy as np

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor
from transferlab.methods.multitask.linear.splitting import (
    Shrink,
    admm,
    shrink_groups,
    shrink_singular_values,
)


class RobustRegressor(TwoPenaltyRegressor):
    """Regression tasks with shared weights of low rank, of which a few tasks are outliers.

    Args:
        alpha: The weight of the penalty on the shared part's singular values.
        beta: The weight of the penalty on outlier tasks. A larger one allows fewer.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = RobustRegressor(alpha=2, beta=2).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> model.coef_[:, 0].round()
        array([1., 2., 3.])
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        shrinks: list[Shrink] = [
            lambda w, step: shrink_singular_values(w, self.alpha * step),
            lambda w, step: shrink_groups(w, self.beta * step, 1),
        ]
        return admm(grams, moments, shrinks)


Estimator = RobustRegressor
