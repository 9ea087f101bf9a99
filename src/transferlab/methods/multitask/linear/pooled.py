"""One ridge regression on all rows, as if there were one task."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor


class PooledRidge(MultiTaskRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        system = grams.sum(axis=0) + self.alpha * np.eye(grams.shape[-1])
        return np.tile(np.linalg.solve(system, moments.sum(axis=0)), (1, len(moments), 1))


Estimator = PooledRidge
