"""Each task's weights are a shared vector plus a small one of its own (Evgeniou and Pontil 2004).

The penalty is ½ alpha Σ ‖own‖² + ½ beta ‖shared‖².
"""

import numpy as np

from transferlab.methods.multitask.linear.base import TwoPenaltyRegressor


class MeanRegularisedRegressor(TwoPenaltyRegressor):
    """Regression tasks whose weights stay near a shared vector.

    Args:
        alpha: The weight of the penalty on each task's own part. A larger one pulls them together.
        beta: The weight of the penalty on the shared vector.

    Example:
        >>> X, tasks = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
        >>> model = MeanRegularisedRegressor(alpha=1000).fit(X, X[:, 0] * (1 + tasks), tasks)
        >>> model.coef_[:, 0].round()
        array([2., 2., 2.])
    """

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        identity = np.eye(grams.shape[-1])
        inverses = np.linalg.inv(grams + self.alpha * identity)
        # With each task's own part solved for, what remains is one system for the shared part.
        system = self.alpha * (inverses @ grams).sum(axis=0) + self.beta * identity
        shared = np.linalg.solve(system, self.alpha * np.einsum("tij,tj->i", inverses, moments))
        own = np.einsum("tij,tj->ti", inverses, moments - grams @ shared)
        return np.array([np.broadcast_to(shared, own.shape), own])


Estimator = MeanRegularisedRegressor
