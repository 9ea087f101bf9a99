"""Starting weights for the rows of two domains, in units of one target row."""

import numpy as np

from transferlab.datasets.targets.classes import class_shares


def domain_weights(
    labels: np.ndarray,
    is_target: np.ndarray,
    classes: int | None,
    source_worth: float,
    counts: np.ndarray | None = None,
) -> np.ndarray:
    """The target rows weigh 1 on average; all source rows together weigh `source_worth` at most.

    In classification both domains get the target's class shares. `counts` says how many rows each
    one stands for.
    """
    counts = np.ones(len(labels)) if counts is None else counts
    weights = counts.astype(float)
    for domain, worth in ((is_target, np.inf), (~is_target, source_worth)):
        if not domain.any():
            continue
        if classes is not None:
            shares = class_shares(labels[is_target], classes, counts[is_target])
            own = labels[domain]
            weights[domain] *= shares[own] / np.bincount(own, counts[domain])[own]
        weights[domain] *= min(worth, counts[domain].sum()) / weights[domain].sum()
    return weights


def source_share(weights: np.ndarray, is_target: np.ndarray) -> float:
    return float(weights[~is_target].sum() / weights.sum())
