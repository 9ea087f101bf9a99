"""Stacking: weights for several methods, from their out-of-fold predictions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from transferlab.comparison.scorer import Scorer
from transferlab.datasets.sampling import generator

DRAWS = 40
# The prior weights count as this many rows. A class says less than a number.
PRIOR_ROWS_FOR_NUMBERS, PRIOR_ROWS_FOR_CLASSES = 12, 40
# A member below this is not worth its time in every prediction.
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Stack:
    weights: dict[str, float]
    """The heaviest first."""
    held_out: np.ndarray
    """Its predictions. A row's are blended by weights that were fitted without it."""
    fitted: np.ndarray
    """The same by the final weights, and so a little too good."""


def stack(
    predictions: Mapping[str, np.ndarray], prior: Mapping[str, float], scorer: Scorer
) -> Stack:
    """The mean of the best weights over bootstrap samples, which no lucky method can carry off."""
    names, each, target = list(prior), np.array([predictions[n] for n in prior]), scorer.target
    residuals = np.array([target.residuals(one, scorer.labels) for one in each])
    products = np.einsum("anc,bnc->nab", residuals * scorer.weights[:, None], residuals)
    _, unit_of = np.unique(scorer.tested.units, return_inverse=True)
    count, start = unit_of.max() + 1, np.array(list(prior.values()))
    times = generator("blend").multinomial(count, np.full(count, 1 / count), DRAWS)[:, unit_of]
    pull = (PRIOR_ROWS_FOR_CLASSES if target.is_categorical else PRIOR_ROWS_FOR_NUMBERS) / count
    if np.isfinite(scorer.tested.origins).all():  # a block of time says more than one row
        pull *= np.sqrt(count / max(count, scorer.weights.sum()))
    draws = np.array(
        [_best_weights(p, start / start.sum(), pull) for p in np.tensordot(times, products, 1)]
    )
    weights = draws.mean(axis=0)
    # The small share of the final weights is for a row that was in every sample.
    by_row = (times == 0).T @ draws + 1e-9 * weights
    held_out = np.einsum("na,anc->nc", by_row / by_row.sum(axis=1, keepdims=True), each)
    weights *= weights >= min(LEAST_WEIGHT, weights.max())
    weights /= weights.sum()
    kept = {names[n]: float(weights[n]) for n in np.argsort(-weights, kind="stable") if weights[n]}
    return Stack(kept, target.clip(held_out), target.clip(np.tensordot(weights, each, 1)))


def _best_weights(products: np.ndarray, prior: np.ndarray, pull: float) -> np.ndarray:
    """Not negative, summing to 1, and least in relative loss + pull × ‖weights − prior‖²."""
    from scipy.optimize import nnls

    unit = np.eye(len(prior))
    away = unit - prior[:, None]  # times weights that sum to 1, this is their distance from it
    loss = products / (products.diagonal().min() or 1) + pull * away.T @ away
    # Each member on its own scale, or one that is wildly off would drown the others in rounding.
    sizes = np.sqrt(loss.diagonal()) + 1e-12
    strengths, axes = np.linalg.eigh(loss / sizes / sizes[:, None])
    root = strengths.clip(0)[:, None] ** 0.5 * axes.T
    # Both terms grow with the square of the weights' sum, so its own residual only rescales them.
    total = sizes.min() / sizes
    weights = nnls(np.vstack([root, total]), np.r_[0 * prior, 1], maxiter=1000)[0] / sizes
    return np.asarray(weights / weights.sum()) if weights.any() else prior
