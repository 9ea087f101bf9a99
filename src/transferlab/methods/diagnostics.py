"""How alike two domains are, and whether the source predicts the target's labels at all."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.sampling import stratified_folds
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.targets.target import Target
from transferlab.features.matrix import Matrix
from transferlab.methods.linear.design import SolverRows

PERMUTATIONS = 1000
MOST_ROWS = 500


def agreement_p_value(
    models: Sequence[np.ndarray],
    labels: np.ndarray,
    target: Target,
    random: np.random.Generator,
    groups: np.ndarray | None = None,
) -> float:
    """A permutation test of whether any of the `models`, given as scores, predicts the labels.

    The statistic is the best model's standardised product of scores and encoded labels. Related
    rows are no independent evidence, so one of each group stands for it.
    """
    rows = np.arange(len(labels)) if groups is None else np.unique(groups, return_index=True)[1]
    scores, labels = np.array(models)[:, rows], labels[rows]

    def agreements(order: np.ndarray) -> np.ndarray:
        if target.is_categorical:  # the same product, without the zeros of one-hot labels
            return np.asarray(scores[:, np.arange(len(order)), order].sum(axis=1))
        return np.asarray(scores.reshape(len(scores), -1) @ target.encode(order).ravel())

    found = np.array(
        [agreements(labels), *(agreements(random.permutation(labels)) for _ in range(PERMUTATIONS))]
    )
    best = ((found - found.mean(axis=0)) / (found.std(axis=0) + 1e-300)).max(axis=1)
    return float(np.mean(best >= best[0] - 1e-9))


def proxy_a_distance(
    features: Matrix, is_target: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> float:
    """2(1 − 2 × a domain classifier's error): 0 if alike, 2 if disjoint (Ben-David et al. 2007).

    It reads no label. Both domains give the same number of rows, so that chance is an error of ½.
    """
    count = min(MOST_ROWS, int(is_target.sum()), int((~is_target).sum()))
    rows = np.concatenate(
        [
            random.choice(np.flatnonzero(side), count, replace=False)
            for side in (is_target, ~is_target)
        ]
    )
    features, domains = features[rows], is_target[rows].astype(int)
    solver_rows, mistakes = SolverRows(features, domains, ClassTarget.numbered(2)), 0
    for fold in stratified_folds(domains, groups[rows], 5, random):
        model = solver_rows.fit(
            np.isin(np.arange(len(rows)), fold, invert=True).astype(float), cost=1.0
        )
        mistakes += int((model.predict(features[fold]) != domains[fold]).sum())
    return max(0.0, 2 * (1 - 2 * mistakes / len(rows)))
