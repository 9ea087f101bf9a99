"""LogME: how well frozen features suit some labels, with no training.

You, Liu, Wang and Long (2021), "LogME: Practical Assessment of Pre-trained Models for Transfer
Learning". It is the logarithm of the evidence for a Bayesian linear model, for one row.
"""

import numpy as np

from transferlab.datasets.targets.target import Target

# The prior's precision ÷ the noise's, in units of the mean eigenvalue of FᵀF.
RATIOS = np.logspace(-6, 6, 601)


def logme(features: np.ndarray, targets: np.ndarray) -> float:
    """The mean over the columns of `targets`, each at its own best two precisions.

    Given their ratio, the best precisions have a closed form, so the ratio is simply searched.
    The paper's iteration runs away where the features can fit every row exactly.
    """
    axes, sizes, _ = np.linalg.svd(features, full_matrices=False)
    count, along = len(features), (axes.T @ targets) ** 2
    beyond = ((targets**2).sum(axis=0) - along.sum(axis=0)).clip(0)
    growth = 1 + sizes**2 / (np.mean(sizes**2) or 1) / RATIOS[:, None]
    noise = ((1 / growth) @ along + beyond) / count
    evidence = -(np.log(2 * np.pi * noise) + 1 + np.log(growth).sum(axis=1)[:, None] / count) / 2
    return float(evidence.max(axis=0).mean())


def logme_of_labels(features: np.ndarray, labels: np.ndarray, target: Target) -> float:
    """With an intercept, which a backbone would otherwise be credited for supplying.

    No row may repeat another. With fewer rows than dimensions, the evidence for no noise at all
    grows without bound as soon as one row follows from the others.
    """
    targets = target.encode(labels)
    targets = targets if target.is_categorical else targets / (targets.std() or 1)
    if not (varies := np.ptp(targets, axis=0) > 0).any():
        return 0.0
    return logme(_without_mean(features.astype(float)), _without_mean(targets[:, varies]))


def _without_mean(rows: np.ndarray) -> np.ndarray:
    """Turned so that the mean lies in the first row, which is dropped (Householder's reflection).

    Merely subtracting the mean would leave one row that follows from the others.
    """
    centred = rows - rows.mean(axis=0)
    return np.asarray(centred[1:] - centred[0] / (1 + len(rows) ** 0.5))
