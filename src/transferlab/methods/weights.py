"""Starting weights for the rows of two domains, in units of one target row."""

import numpy as np

# A few labels say little about how common each class is, so each class starts with this many.
PRIOR_ROWS_PER_CLASS = 25


def domain_weights(
    labels: np.ndarray, is_target: np.ndarray, classes: int | None, source_worth: float
) -> np.ndarray:
    """The target rows weigh 1 on average; all source rows together weigh `source_worth` at most.

    In classification both domains get the target's class shares, shrunk toward equal shares.
    """
    weights = np.ones(len(labels))
    for domain, worth in ((is_target, np.inf), (~is_target, source_worth)):
        if not domain.any():
            continue
        if classes is not None:
            shares = np.bincount(labels[is_target], minlength=classes) + PRIOR_ROWS_PER_CLASS
            own = labels[domain]
            weights[domain] = shares[own] / np.bincount(own)[own]
        weights[domain] *= min(worth, domain.sum()) / weights[domain].sum()
    return weights


def source_share(weights: np.ndarray, is_target: np.ndarray) -> float:
    return float(weights[~is_target].sum() / weights.sum())
