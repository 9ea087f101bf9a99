"""A few shared directions, plus a few outlier tasks (Chen, Zhou and Ye 2011).

The first part pays alpha for its singular values, the second beta for each task's norm.
"""

import numpy as np

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor
from transferlab.methods.multitask.linear.splitting import (
    Shrink,
    alternate,
    shrink_groups,
    shrink_singular_values,
)


class RobustRegressor(TwoPenaltyRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        shrinks: list[Shrink] = [
            lambda w, step: shrink_singular_values(w, self.alpha * step),
            lambda w, step: shrink_groups(w, self.beta * step, 1),
        ]
        return alternate(grams, moments, shrinks)


Estimator = RobustRegressor
