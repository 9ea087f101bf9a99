"""Whether a source knows anything of the target: a permutation test."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.targets.target import Target

DRAWS = 1000


def agreement_p_value(
    models: Sequence[np.ndarray],
    labels: np.ndarray,
    target: Target,
    random: np.random.Generator,
    groups: np.ndarray | None = None,
) -> float:
    """How often shuffled labels agree with the best of the models' scores as the true ones do.

    Related rows are no independent evidence, so one of each group stands for it.
    """
    rows = np.arange(len(labels)) if groups is None else np.unique(groups, return_index=True)[1]
    scores, labels = np.array(models)[:, rows], labels[rows]

    def agreements(order: np.ndarray) -> np.ndarray:
        if target.is_categorical:  # the same product, without the zeros of one-hot labels
            return np.asarray(scores[:, np.arange(len(order)), order].sum(axis=1))
        return np.asarray(scores.reshape(len(scores), -1) @ target.encode(order).ravel())

    found = np.array(
        [agreements(labels), *(agreements(random.permutation(labels)) for _ in range(DRAWS))]
    )
    best = ((found - found.mean(axis=0)) / (found.std(axis=0) + 1e-300)).max(axis=1)
    return float(np.mean(best >= best[0] - 1e-9))
