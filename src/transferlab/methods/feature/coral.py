"""CORAL: give the source rows the target's mean and covariance, then pool them (Sun et al. 2016).

Each covariance is its leading components plus a multiple of the identity. The map is then the
identity plus a low-rank term, so sparse rows stay sparse. Only labelled target rows are used.
"""

from typing import Any

import numpy as np
from pydantic import Field
from scipy.sparse.linalg import aslinearoperator
from sklearn.decomposition import PCA

from transferlab.methods.linear.design import LinearModel, moments
from transferlab.methods.options import WeightedOptions
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    components: int = Field(5, ge=1, description="The rank of each covariance.")
    ridge: float = Field(
        1.0, gt=0, description="The identity's share, relative to the largest component's variance."
    )


def fit(problem: Problem, options: Options) -> LinearModel:
    problem.require_source()
    design = problem.design
    rows, columns = alignment(problem.features, problem.is_target, options)
    columns = np.vstack([columns, np.zeros(columns.shape[1])])  # the constant feature stays
    aligned = aslinearoperator(design.matrix) + aslinearoperator(rows) @ aslinearoperator(columns.T)
    weights = problem.weights(options.source_worth)
    costs = weights * problem.cost(options.cost, weights, matrix=aligned) / design.variance
    return design.model(design.solver(aligned).solve(costs))


def alignment(features: Any, is_target: np.ndarray, options: Options) -> tuple[Any, Any]:
    """`rows` and `columns` such that `features + rows @ columns.T` has the source aligned."""
    source_mean, source_axes, source_variances = _principal(
        features[~is_target], options.components
    )
    target_mean, target_axes, target_variances = _principal(features[is_target], options.components)
    ridge = (
        options.ridge * max(source_variances.max(initial=0), target_variances.max(initial=0)) or 1
    )
    whiten = (features @ source_axes - source_mean @ source_axes) * (
        (1 + source_variances / ridge) ** -0.5 - 1
    )
    whitened = (
        features @ target_axes - source_mean @ target_axes + whiten @ (source_axes.T @ target_axes)
    )
    colour = whitened * ((1 + target_variances / ridge) ** 0.5 - 1)
    rows = np.column_stack([whiten, colour, np.ones(len(is_target))]) * ~is_target[:, None]
    return rows, np.column_stack([source_axes, target_axes, target_mean - source_mean])


def _principal(features: Any, components: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = features.shape[0]
    mean = np.ones(rows) @ features / rows
    components = min(components, min(features.shape) - 1)
    if (
        not components
        or np.isclose(moments(features)[0], mean @ mean, rtol=1e-9)
        or not abs(features).sum()
    ):
        return mean, np.empty((len(mean), 0)), np.empty(0)
    found = PCA(components, svd_solver="arpack", tol=1e-2, random_state=0).fit(features)
    return mean, found.components_.T, found.explained_variance_
