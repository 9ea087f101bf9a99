"""The solver for penalties that are not smooth, and their proximal maps on Wᵀ (tasks, features)."""

from collections.abc import Callable, Sequence

import numpy as np

Shrink = Callable[[np.ndarray, float], np.ndarray]
"""The proximal map of a penalty, for a given step length."""

TOLERANCE = 1e-3
MOST_ITERATIONS = 5000


def admm(grams: np.ndarray, moments: np.ndarray, shrinks: Sequence[Shrink]) -> np.ndarray:
    """ADMM for a sum of parts that each have a penalty.

    Its least-squares step is exact, so tasks of very different sizes do not slow it down as they
    would a gradient method. `rho` is adapted to balance the residuals (Boyd et al. 2011, 3.4.1).
    """
    count, identity = len(shrinks), np.eye(grams.shape[-1])
    parts, duals = np.zeros((2, count, *moments.shape))
    rho = float(np.trace(grams, axis1=1, axis2=2).mean() / len(identity))
    inverses = np.linalg.inv(count * grams + rho * identity)
    for iteration in range(1, MOST_ITERATIONS + 1):
        centres = parts - duals
        residual_moments = moments - (grams @ centres.sum(axis=0)[..., None])[..., 0]
        fitted = centres + (inverses @ residual_moments[..., None])[..., 0]
        previous = parts
        parts = np.array(
            [shrink(x, 1 / rho) for shrink, x in zip(shrinks, fitted + duals, strict=True)]
        )
        duals += fitted - parts
        primal_residual = np.linalg.norm(fitted - parts) / (
            max(np.linalg.norm(parts), np.linalg.norm(fitted)) + 1e-6
        )
        dual_residual = np.linalg.norm(parts - previous) / (np.linalg.norm(duals) + 1e-6)
        if max(primal_residual, dual_residual) < TOLERANCE:
            break
        is_balanced = 0.2 * dual_residual < primal_residual < 5 * dual_residual
        if iteration % 20 == 0 and iteration <= 400 and not is_balanced:
            change = 3.0 if primal_residual > dual_residual else 1 / 3
            rho, duals = rho * change, duals / change
            inverses = np.linalg.inv(count * grams + rho * identity)
    return np.asarray(parts)


def shrink_groups(matrix: np.ndarray, amount: float, axis: int) -> np.ndarray:
    """For a sum of Euclidean norms along `axis`."""
    lengths = np.linalg.norm(matrix, axis=axis, keepdims=True)
    return np.asarray(matrix * (1 - amount / np.maximum(lengths, amount)))


def shrink_entries(matrix: np.ndarray, amount: float) -> np.ndarray:
    return np.asarray(matrix - matrix.clip(-amount, amount))


def shrink_singular_values(matrix: np.ndarray, amount: float) -> np.ndarray:
    # The features' small Gram matrix gives the same result several times faster than an SVD.
    squares, axes = np.linalg.eigh(matrix.T @ matrix)
    kept = 1 - amount / np.maximum(np.sqrt(squares.clip(min=0)), amount)
    return np.asarray(matrix @ ((axes * kept) @ axes.T))


def shrink_maxima(matrix: np.ndarray, amount: float) -> np.ndarray:
    """For the sum of each feature's largest magnitude: clip it to take off `amount` in all."""
    sizes = -np.sort(-np.abs(matrix), axis=0)
    levels = (sizes.cumsum(axis=0) - amount) / np.arange(1, len(matrix) + 1)[:, None]
    cap = levels.max(axis=0).clip(min=0)
    return np.asarray(matrix.clip(-cap, cap))
