"""Each task's weights are a shared vector plus a small one of its own (Evgeniou and Pontil 2004).

The penalty is ½ alpha Σ ‖own‖² + ½ beta ‖shared‖².
"""

import numpy as np
from pydantic import Field, PositiveFloat

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor
from transferlab.options import MethodOptions


class Options(MethodOptions):
    alpha: list[PositiveFloat] = Field(
        [30, 100, 300, 1000, 3000],
        min_length=1,
        description="Weights to try for the tasks' own parts.",
    )
    beta: list[PositiveFloat] = Field(
        [1, 100], min_length=1, description="Weights to try for the shared part."
    )


class MeanRegularisedRegressor(TwoPenaltyRegressor):
    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        identity = np.eye(grams.shape[-1])
        inverses = np.linalg.inv(grams + self.alpha * identity)
        # With each task's own part solved for, what remains is one system for the shared part.
        system = self.alpha * (inverses @ grams).sum(axis=0) + self.beta * identity
        shared = np.linalg.solve(system, self.alpha * np.einsum("tij,tj->i", inverses, moments))
        own = np.einsum("tij,tj->ti", inverses, moments - grams @ shared)
        return np.array([np.broadcast_to(shared, own.shape), own])


Estimator = MeanRegularisedRegressor
