"""Ridge regression for each task on its own rows, with one tuned penalty for all."""

import numpy as np

from transferlab.methods.multitask.linear.base import MultiTaskRegressor


class IndependentRidge(MultiTaskRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        systems = grams + self.alpha * np.eye(grams.shape[-1])
        return np.linalg.solve(systems, moments[..., None])[None, ..., 0]


Estimator = IndependentRidge
