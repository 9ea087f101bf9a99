"""A linear SVM, or ridge regression."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.features.matrix import Matrix
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.linear.tuning import choose_cost
from transferlab.methods.options import CLASSIFIER_COST, COST, Cost, LearnerOptions
from transferlab.methods.predictor import as_outputs
from transferlab.methods.problem import Problem


class Options(LearnerOptions):
    takes_starting_scores: ClassVar[bool] = True

    cost: Cost = Field(None, description=COST)


def fit(
    problem: Problem, weights: np.ndarray, options: Options, start: np.ndarray | None = None
) -> LinearModel:
    return problem.design.model(solve(problem, weights, options, problem.design.matrix, start))


def solve(
    problem: Problem,
    weights: np.ndarray,
    options: Options,
    matrix: Matrix,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The coefficients of `matrix`, which is the problem's own or a linear map of it."""
    design, cost = problem.design, options.cost
    offsets = None if start is None else as_outputs(start)
    if cost == "tuned" or (cost is None and not problem.classes):
        scored = problem.is_target if weights[problem.is_target].any() else weights > 0
        targets = design.targets if offsets is None else design.targets - offsets
        cost = choose_cost(matrix, targets, weights / design.variance, scored, problem.groups)
    costs = (cost or CLASSIFIER_COST) / design.variance * weights
    return design.solver(matrix, offsets).solve(costs)
