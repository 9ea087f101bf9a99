"""Each feature in three copies: shared, source only and target only (Daumé 2007).

The learner puts what the domains agree on into the shared copy, and their quirks into the others.
"""

import numpy as np
from pydantic import Field
from scipy.sparse.linalg import LinearOperator

from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import WeightedOptions
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    source_worth: float = Field(
        100, ge=0, description="The whole source weighs as much as this many target rows."
    )


def fit(problem: Problem, options: Options) -> LinearModel:
    problem.require_source()
    design = problem.design
    order = np.argsort(problem.is_target, kind="stable")
    source_rows, target_rows = np.split(order, [(~problem.is_target).sum()])
    source, target = design.matrix[source_rows], design.matrix[target_rows]

    # The copies are never built. Each has length 1/√2, so that a row keeps its own.
    def forward(weights: np.ndarray) -> np.ndarray:
        shared, for_source, for_target = np.split(weights / 2**0.5, 3)
        outputs = np.empty((len(order), *weights.shape[1:]))
        outputs[source_rows] = source @ (shared + for_source)
        outputs[target_rows] = target @ (shared + for_target)
        return outputs

    def backward(slopes: np.ndarray) -> np.ndarray:
        parts = source.T @ slopes[source_rows], target.T @ slopes[target_rows]
        return np.asarray(np.concatenate([parts[0] + parts[1], *parts]) / 2**0.5)

    shape = len(order), 3 * design.matrix.shape[1]
    augmented = LinearOperator(shape, forward, backward, forward, float, backward)
    weights = problem.weights(options.source_worth)
    costs = weights * problem.cost(options.cost, weights, matrix=augmented) / design.variance
    shared, _, for_target = np.split(design.solver(augmented).solve(costs) / 2**0.5, 3)
    return design.model(shared + for_target)
