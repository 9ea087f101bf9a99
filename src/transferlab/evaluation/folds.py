"""Cross-validation folds that keep related rows together and spread each class evenly."""

import numpy as np


def deal_folds(
    labels: np.ndarray, groups: np.ndarray, count: int, random: np.random.Generator
) -> list[np.ndarray]:
    """The rows of each of at most `count` folds.

    Groups are dealt out class by class, or in the order of a numeric label. A class with two
    groups therefore always keeps one for training.
    """
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    count = min(count, len(first))
    order = random.permutation(len(first))
    keys = labels[first][order]
    if labels.dtype.kind == "f":  # coarse bands, or every repeat would deal the same folds
        keys = np.argsort(np.argsort(keys, kind="stable")) // (2 * count)
    order = order[np.argsort(keys, kind="stable")]
    fold_of = np.empty(len(first), int)
    fold_of[order] = np.arange(len(first)) % count
    return [np.flatnonzero(fold_of[group_of] == fold) for fold in range(count)]
