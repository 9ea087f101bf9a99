"""The tasks share a few directions: the penalty sums the singular values (Ji and Ye 2009)."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor
from transferlab.methods.multitask.linear.splitting import alternate, shrink_singular_values


class TraceNormRegressor(MultiTaskRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return alternate(
            grams, moments, [lambda w, step: shrink_singular_values(w, self.alpha * step)]
        )


Estimator = TraceNormRegressor
