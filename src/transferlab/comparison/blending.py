"""Weights for several methods, from their answers on held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.sampling import generator
from transferlab.evaluation.metrics import misses

DRAWS = 40
# The weights that are expected beforehand count as this many rows. A class says less than a number.
BELIEF_FOR_NUMBERS, BELIEF_FOR_CLASSES = 12, 40
# A member below this is not worth its time in every prediction.
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Mix:
    weights: dict[str, float]
    """The heaviest first."""
    held_out: np.ndarray
    """(rounds, rows, classes or 1). A row's are blended by weights that were fitted without it."""
    fitted: np.ndarray
    """The same by the final weights, and so a little too good."""
    least: float | None
    """No answer is below this."""


def blend(
    answers: Mapping[str, np.ndarray],
    expected: Mapping[str, float],
    labels: np.ndarray,
    groups: np.ndarray,
    least: float | None = None,
) -> Mix:
    """The mean of the best weights over resampled rows, which no lucky method can carry off."""
    names, each = list(expected), np.array([answers[name] for name in expected])
    missed = misses(each, labels)
    products = np.einsum("arnc,brnc->nab", missed, missed, optimize=True)
    _, group_of = np.unique(groups, return_inverse=True)
    count, prior = group_of.max() + 1, np.array(list(expected.values()))
    times = generator("blend").multinomial(count, np.full(count, 1 / count), DRAWS)[:, group_of]
    pull = (BELIEF_FOR_NUMBERS if each.shape[-1] == 1 else BELIEF_FOR_CLASSES) / count
    draws = np.array(
        [_best_weights(p, prior / prior.sum(), pull) for p in np.tensordot(times, products, 1)]
    )
    weights = draws.mean(axis=0)
    # The small share of the final weights is for a row that was in every sample.
    by_row = (times == 0).T @ draws + 1e-9 * weights
    held_out = np.einsum("na,arnc->rnc", by_row / by_row.sum(axis=1, keepdims=True), each)
    weights *= weights >= min(LEAST_WEIGHT, weights.max())
    weights /= weights.sum()
    kept = {names[n]: float(weights[n]) for n in np.argsort(-weights, kind="stable") if weights[n]}
    floor = -np.inf if least is None else least
    return Mix(kept, held_out.clip(floor), np.tensordot(weights, each, 1).clip(floor), least)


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
    # Both terms grow with the square of the weights' sum, so its own miss only rescales them.
    total = sizes.min() / sizes
    weights = nnls(np.vstack([root, total]), np.r_[0 * prior, 1], maxiter=1000)[0] / sizes
    return np.asarray(weights / weights.sum()) if weights.any() else prior
