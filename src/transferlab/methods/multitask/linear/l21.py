"""Tasks choose features together: the penalty sums each feature's norm (Argyriou 2008)."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor
from transferlab.methods.multitask.linear.splitting import alternate, shrink_groups


class L21Regressor(MultiTaskRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return alternate(grams, moments, [lambda w, step: shrink_groups(w, self.alpha * step, 0)])


Estimator = L21Regressor
