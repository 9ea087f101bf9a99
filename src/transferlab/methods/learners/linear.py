"""A linear SVM with a squared hinge for classes, and ridge regression for anything else."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.features.matrix import Matrix
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.linear.tuning import choose_cost
from transferlab.methods.options import COST, Cost, LearnerOptions
from transferlab.methods.problem import Problem


class Options(LearnerOptions):
    takes_starting_scores: ClassVar[bool] = True

    cost: Cost = Field(None, description=COST)


def fit(
    problem: Problem, weights: np.ndarray, options: Options, start: np.ndarray | None = None
) -> LinearModel:
    solver_rows, centre = problem.solver_rows, 0.0
    if start is not None and solver_rows.numeric:  # its targets are centred, so its start must be
        start = start - (centre := start.mean(axis=0))
    model = solver_rows.model(solve(problem, weights, options, solver_rows.matrix, start))
    return replace(model, intercepts=model.intercepts - centre)


def solve(
    problem: Problem,
    weights: np.ndarray,
    options: Options,
    matrix: Matrix,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The coefficients of `matrix`, which is the problem's own or a linear map of it."""
    solver_rows, cost = problem.solver_rows, options.cost
    offsets = None if start is None else solver_rows.offsets(start)
    if cost == "tuned" or (cost is None and solver_rows.numeric):
        scored = problem.is_target if weights[problem.is_target].any() else weights > 0
        targets = solver_rows.targets if offsets is None else solver_rows.targets - offsets
        cost = choose_cost(matrix, targets, weights / solver_rows.variance, scored, problem.groups)
    costs = (cost or problem.classifier_cost) / solver_rows.variance * weights
    return solver_rows.solver(matrix, offsets).solve(costs)
