"""Fitting another model's scores to a few labels, from a belief that they are about right."""

import numpy as np
from scipy.special import log_softmax

from transferlab.datasets.targets.target import Target

# The spreads of that belief: in the slope, and in each class's shift.
SLOPE_DOUBT, SHIFT_DOUBT = 0.5, 1.0


def rescale(scores: np.ndarray, labels: np.ndarray, target: Target) -> tuple[float, np.ndarray]:
    """A slope that is not negative, and a shift for each column of `scores`."""
    if target.is_categorical:
        return _for_classes(scores, target.encode(labels))
    encoded = target.encode(labels)
    old, new = ((columns - columns.mean(axis=0)).ravel() for columns in (scores, encoded))
    plain = max(old @ new, 0) / (old @ old or 1)
    # The source's label may be in a larger unit, such as thousands.
    doubt = SLOPE_DOUBT * max(1, new.std() / (old.std() or np.inf))
    belief = np.mean((new - plain * old) ** 2) / doubt**2
    slope = float(max(old @ new + belief, 0) / (old @ old + belief or 1))
    return slope, encoded.mean(axis=0) - slope * scores.mean(axis=0)


def _for_classes(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    from scipy.optimize import minimize

    classes = scores.shape[1]
    start, doubts = np.r_[1, np.zeros(classes)], np.r_[SLOPE_DOUBT, [SHIFT_DOUBT] * classes]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(point[0] * scores + point[1:], axis=1)
        missed, away = np.exp(logs) - truth, (point - start) / doubts
        slopes = np.r_[(missed * scores).sum(), missed.sum(axis=0)]
        return away @ away / 2 - (truth * logs).sum(), away / doubts + slopes

    bounds = [(0, None), *[(None, None)] * classes]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), best[1:]
