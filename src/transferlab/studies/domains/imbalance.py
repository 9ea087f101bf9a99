"""Targets whose classes are not as the source's. Much adaptation assumes that they are."""

from typing import Literal

import numpy as np

Imbalance = Literal["uneven", "absent"]
LEAST_SHARE_KEPT = 0.1


def thinned(labels: np.ndarray, imbalance: Imbalance, random: np.random.Generator) -> np.ndarray:
    """The rows to keep. Which classes are hit is random."""
    classes = random.permutation(np.unique(labels))
    if imbalance == "absent":
        return np.flatnonzero(np.isin(labels, classes[len(classes) // 2 :]))
    kept = []
    for label, share in zip(classes, np.geomspace(1, LEAST_SHARE_KEPT, len(classes)), strict=True):
        rows = random.permutation(np.flatnonzero(labels == label))
        kept.append(rows[: max(1, round(share * len(rows)))])
    return np.sort(np.concatenate(kept))


def imbalanced_metric(metric: str, imbalance: Imbalance | None) -> str:
    return f"{metric}_{imbalance}" if imbalance else metric
