"""How well two domains can be told apart (Ben-David et al. 2007). It reads no label."""

import numpy as np

from transferlab.datasets.sampling import stratified_folds
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.features.matrix import Matrix
from transferlab.methods.linear.design import SolverRows

MOST_ROWS = 500


def proxy_a_distance(
    features: Matrix, is_target: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> float:
    """2(1 − 2 × the error of telling the domains apart): 0 if they are alike, 2 if disjoint.

    Both domains give the same number of rows. Otherwise always naming the larger one would do.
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
