"""Picking a method from cross-validated predictions, and saying honestly how good the pick is."""

import math

import numpy as np
from scipy.special import log_softmax

from transferlab.evaluation.verdicts import Verdict

DRAWS = 1000


def picked_loss(losses: np.ndarray, groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draws of the loss of "pick the best" (Tsamardinos et al. 2018). `losses` is (methods, rows).

    Each draw picks a method on a bootstrap sample of the groups, and scores it on the others.
    """
    _, group_of = np.unique(groups, return_inverse=True)
    count, found = group_of.max() + 1, []
    for _ in range(DRAWS):
        taken = np.bincount(random.integers(count, size=count), minlength=count)[group_of]
        if not taken.all():
            found.append(losses[(losses @ taken).argmin(), taken == 0].mean())
    return np.array(found)


def agreement_p_value(scores: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> float:
    """How often shuffled labels agree with `scores` as well as the true ones."""

    def agreement(order: np.ndarray) -> float:
        own = scores[:, 0] * order if scores.shape[1] == 1 else scores[np.arange(len(order)), order]
        return float(own.sum())

    true = agreement(labels)
    as_good = sum(agreement(random.permutation(labels)) >= true - 1e-9 for _ in range(DRAWS))
    return (1 + as_good) / (1 + DRAWS)


def further_labels(verdict: Verdict, margin: float, labels: int) -> int | None:
    """Roughly how many more would settle an inconclusive verdict, if the gain stayed as it is.

    An interval narrows with the square root of the number of labels.
    """
    if verdict.outcome != "inconclusive" or verdict.interval is None:
        return None
    reach = (verdict.interval[1] - verdict.interval[0]) / 2
    enough = max(abs(verdict.gain), margin - abs(verdict.gain))
    more = max(1.0, labels * ((reach / enough) ** 2 - 1))
    step = 10 ** max(1, math.floor(math.log10(more)) - 1)
    return int(math.ceil(more / step) * step)


def fit_sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """The multiplier under which a softmax of held-out scores best matches their labels.

    The labels are smoothed by one row's worth, so that few rows never give certainty (Platt 1999).
    """
    from scipy.optimize import minimize_scalar

    count, classes = len(labels), scores.shape[-1]
    aims = (count * np.eye(classes)[labels] + 1) / (count + classes)
    unit = float(np.std(scores - scores.mean(axis=-1, keepdims=True))) or 1.0

    def loss(power: float) -> float:
        return float(-(aims * log_softmax(scores * np.exp(power) / unit, axis=-1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 5), method="bounded").x) / unit)
