"""Recalibrating another model's scores on a few labels, under a prior that they are about right."""

import numpy as np
from scipy.special import log_softmax

from transferlab.datasets.targets.target import Target

# The priors are normal, about a slope of 1 and about no shift of any class.
SLOPE_PRIOR_DEVIATION, SHIFT_PRIOR_DEVIATION = 0.5, 1.0


def rescale(scores: np.ndarray, labels: np.ndarray, target: Target) -> tuple[float, np.ndarray]:
    """A slope that is not negative, and a shift for each column of `scores`."""
    if target.is_categorical:
        return _for_classes(scores, target.encode(labels))
    encoded = target.encode(labels)
    x, y = ((columns - columns.mean(axis=0)).ravel() for columns in (scores, encoded))
    least_squares = max(x @ y, 0) / (x @ x or 1)
    # The source's label may be in a larger unit, such as thousands.
    deviation = SLOPE_PRIOR_DEVIATION * max(1, y.std() / (x.std() or np.inf))
    penalty = np.mean((y - least_squares * x) ** 2) / deviation**2
    slope = float(max(x @ y + penalty, 0) / (x @ x + penalty or 1))
    return slope, encoded.mean(axis=0) - slope * scores.mean(axis=0)


def _for_classes(scores: np.ndarray, one_hot: np.ndarray) -> tuple[float, np.ndarray]:
    from scipy.optimize import minimize

    classes = scores.shape[1]
    start = np.r_[1, np.zeros(classes)]
    deviations = np.r_[SLOPE_PRIOR_DEVIATION, [SHIFT_PRIOR_DEVIATION] * classes]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(point[0] * scores + point[1:], axis=1)
        residuals, standardised = np.exp(logs) - one_hot, (point - start) / deviations
        gradient = np.r_[(residuals * scores).sum(), residuals.sum(axis=0)]
        return standardised @ standardised / 2 - (
            one_hot * logs
        ).sum(), standardised / deviations + gradient

    bounds = [(0, None), *[(None, None)] * classes]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), best[1:]
