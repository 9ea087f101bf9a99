"""Features that all tasks use, plus a few that single tasks use (Jalali et al. 2010).

The first part pays alpha for each feature's largest magnitude, the second beta for every entry.
"""

import numpy as np

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor
from transferlab.methods.multitask.linear.splitting import (
    Shrink,
    alternate,
    shrink_entries,
    shrink_maxima,
)


class DirtyRegressor(TwoPenaltyRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        shrinks: list[Shrink] = [
            lambda w, step: shrink_maxima(w, self.alpha * step),
            lambda w, step: shrink_entries(w, self.beta * step),
        ]
        return alternate(grams, moments, shrinks)


Estimator = DirtyRegressor
