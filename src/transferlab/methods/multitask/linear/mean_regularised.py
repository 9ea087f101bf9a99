"""Each task's weights are a shared vector plus a small one of its own (Evgeniou and Pontil 2004).

The penalty is ½ alpha Σ ‖own‖² + ½ beta ‖shared‖².
"""

import numpy as np

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor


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
