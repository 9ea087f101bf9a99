"""A linear SVM, or ridge regression."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.features.matrix import Matrix
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.linear.tuning import choose_cost
from transferlab.methods.options import COST, Cost, LearnerOptions
from transferlab.methods.predictor import as_outputs
from transferlab.methods.problem import Problem


class Options(LearnerOptions):
    takes_starting_scores: ClassVar[bool] = True

    cost: Cost = Field(None, description=COST)


def fit(
    problem: Problem, weights: np.ndarray, options: Options, start: np.ndarray | None = None
) -> LinearModel:
    if start is None or problem.classes:
        return problem.solver_rows.model(
            solve(problem, weights, options, problem.solver_rows.matrix, start)
        )
    # The solver's labels are centred, so its start must be too.
    model = problem.solver_rows.model(
        solve(problem, weights, options, problem.solver_rows.matrix, start - start.mean())
    )
    return replace(model, intercepts=model.intercepts - start.mean())


def solve(
    problem: Problem,
    weights: np.ndarray,
    options: Options,
    matrix: Matrix,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The coefficients of `matrix`, which is the problem's own or a linear map of it."""
    solver_rows, cost = problem.solver_rows, options.cost
    offsets = None if start is None else as_outputs(start)
    if cost == "tuned" or (cost is None and not problem.classes):
        scored = problem.is_target if weights[problem.is_target].any() else weights > 0
        targets = solver_rows.targets if offsets is None else solver_rows.targets - offsets
        cost = choose_cost(matrix, targets, weights / solver_rows.variance, scored, problem.groups)
    costs = (cost or problem.classifier_cost) / solver_rows.variance * weights
    return solver_rows.solver(matrix, offsets).solve(costs)
