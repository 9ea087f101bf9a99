"""CORAL: give the source rows the target's mean and covariance, then pool them (Sun et al. 2016).

Each covariance is its leading components plus a multiple of the identity. The map is then the
identity plus a low-rank term, so sparse rows stay sparse. Only labelled target rows are used.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse.linalg import aslinearoperator

from transferlab.features.matrix import Matrix
from transferlab.methods.learners import linear
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.linear.design import moments
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import MOST_DENSE_CELLS, Declined, Problem
from transferlab.options import Encoding


class Options(WeightedOptions):
    family: ClassVar[str] = "feature"

    components: int = Field(5, ge=1, description="The rank of each covariance.")
    ridge: float = Field(
        1.0, gt=0, description="The identity's share, relative to the largest component's variance."
    )

    @property
    def encoding(self) -> Encoding:
        return "scaled"  # codes and gaps have no covariance


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    rows, columns = alignment(problem.features, problem.is_target, options)
    weights, learner = problem.weights(options.source_worth), options.learner_for(problem)
    if not isinstance(learner.options, linear.Options):
        if np.prod(problem.features.shape) > MOST_DENSE_CELLS:
            raise Declined("with so many features, only the linear learner can take them aligned")
        return learner.fit(replace(problem, features=problem.features + rows @ columns.T), weights)
    solver_rows = problem.solver_rows
    columns = np.vstack([columns, np.zeros(columns.shape[1])])  # the constant feature stays
    aligned = aslinearoperator(solver_rows.matrix) + aslinearoperator(rows) @ aslinearoperator(
        columns.T
    )
    return solver_rows.model(linear.solve(problem, weights, learner.options, aligned))


def alignment(
    features: Matrix, is_target: np.ndarray, options: Options
) -> tuple[np.ndarray, np.ndarray]:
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


def _principal(features: Matrix, components: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from sklearn.decomposition import PCA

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
