"""The tasks share a few directions: the penalty sums the singular values (Ji and Ye 2009)."""

import numpy as np
from pydantic import Field, PositiveFloat

from transferlab.methods.multitask.linear.base import MultiTaskRegressor
from transferlab.methods.multitask.linear.splitting import alternate, shrink_singular_values
from transferlab.options import MethodOptions


class Options(MethodOptions):
    alpha: list[PositiveFloat] = Field(
        [20, 40, 80, 160, 320], min_length=1, description="Weights to try for the penalty."
    )


class TraceNormRegressor(MultiTaskRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return alternate(
            grams, moments, [lambda w, step: shrink_singular_values(w, self.alpha * step)]
        )


Estimator = TraceNormRegressor
