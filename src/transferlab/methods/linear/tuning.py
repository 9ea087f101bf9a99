"""Choosing ridge regression's cost, the inverse of its penalty, by closed-form leave-one-out."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator
from scipy.special import softmax

from transferlab.features.matrix import Matrix, as_dense

# For features of total variance 1, from a model that is all but constant to least squares.
COSTS = 10 ** np.arange(-3, 7.1, 0.25)
# A few rows barely tell costs apart, so the cost's logarithm has a Laplace prior.
PRIOR_COST, PRIOR_SCALE = 0.25, 0.7
# The best cost hardly depends on the number of rows, so a sample of them is enough.
MOST_SCORED_ROWS = 400
MOST_OTHER_ROWS = 400
MOST_NARROW_ROWS = 5000
NARROW = 200


def choose_cost(
    matrix: Matrix,
    targets: np.ndarray,
    weights: np.ndarray,
    scored: np.ndarray,
    groups: np.ndarray,
) -> float:
    """The posterior's geometric mean, given each `scored` row's residual without its own group.

    `matrix` is dense, sparse or a linear operator, and `weights` are the rows' costs at cost 1.
    """
    rows, count, weights = _sample(weights, scored, matrix.shape[1])
    roots = np.sqrt(weights)[:, None]
    axes, eigenvalues = _decompose(matrix, rows, roots)
    weighted = targets[rows] * roots
    projected = axes.T @ weighted
    axes, groups = axes[:count], groups[rows[:count]]
    # What lies outside the features' span is kept apart, or rounding would swamp a small residual.
    spanned = len(eigenvalues) == len(rows)
    beyond = 0 * weighted[:count] if spanned else weighted[:count] - axes @ projected
    shrinkages = 1 / (1 + 2 * COSTS[:, None] * eigenvalues)
    residuals = beyond + axes @ (shrinkages[:, :, None] * projected)
    # One minus each row's leverage.
    unexplained = (
        np.maximum(1 - (axes**2).sum(axis=1), 0) * (not spanned) + shrinkages @ (axes**2).T
    )
    held_out = residuals / np.maximum(unexplained, 1e-300)[:, :, None]
    names, sizes = np.unique(groups, return_counts=True)
    for name in names[sizes > 1]:
        part = axes[groups == name]
        outside = (np.eye(len(part)) - part @ part.T) * (not spanned)
        block = outside + (part * shrinkages[:, None]) @ part.T
        held_out[:, groups == name] = np.linalg.solve(block, residuals[:, groups == name])
    errors = (held_out**2).sum(axis=(1, 2)) + 1e-300
    log_posterior = (
        -len(names) / 2 * np.log(errors) - np.abs(np.log(COSTS / PRIOR_COST)) / PRIOR_SCALE
    )
    return float(np.exp(softmax(log_posterior) @ np.log(COSTS)))


def _sample(
    weights: np.ndarray, scored: np.ndarray, width: int
) -> tuple[np.ndarray, int, np.ndarray]:
    """The rows to use, scored ones first; how many those are; and the rows' weights."""
    random, used = np.random.default_rng(0), weights > 0
    limits = (MOST_NARROW_ROWS,) * 2 if width <= NARROW else (MOST_SCORED_ROWS, MOST_OTHER_ROWS)
    own, others = (
        random.permutation(np.flatnonzero(used & side))[:limit]
        for side, limit in zip((scored, ~scored), limits, strict=True)
    )
    # The others keep their total weight, as long as none then outweighs a scored row.
    growth = weights[~scored].sum() / max(weights[others].sum(), 1e-300)
    grown = np.minimum(weights[others] * growth, np.maximum(weights[others], weights[own].mean()))
    return np.r_[own, others], len(own), np.r_[weights[own], grown]


def _decompose(
    matrix: Matrix, rows: np.ndarray, roots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The left singular vectors of the weighted rows, and their squared singular values."""
    picker = sparse.csr_array(
        (roots[:, 0], (np.arange(len(rows)), rows)), (len(rows), matrix.shape[0])
    )
    if isinstance(matrix, LinearOperator):
        picked = (matrix.T @ picker.T.toarray()).T
    else:
        picked = picker @ matrix
    if len(rows) > picked.shape[1]:
        axes, values, _ = linalg.svd(as_dense(picked), full_matrices=False, lapack_driver="gesvd")
        return axes, values**2
    eigenvalues, axes = linalg.eigh(as_dense(picked @ picked.T))
    return axes, np.maximum(eigenvalues, 0)
