"""Ridge regression for each task on its own rows, with one tuned penalty for all."""

import numpy as np
from pydantic import Field, PositiveFloat

from transferlab.methods.multitask.linear.base import MultiTaskRegressor
from transferlab.options import MethodOptions


class Options(MethodOptions):
    alpha: list[PositiveFloat] = Field(
        [1, 3, 10, 30, 100, 300], min_length=1, description="Weights to try for the penalty."
    )

    @property
    def uses_source(self) -> bool:
        return False


class IndependentRidge(MultiTaskRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        systems = grams + self.alpha * np.eye(grams.shape[-1])
        return np.linalg.solve(systems, moments[..., None])[None, ..., 0]


Estimator = IndependentRidge
