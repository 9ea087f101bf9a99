"""The linear learner on the source rows alone: the old model, applied as it is."""

from pydantic import Field

from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import LinearOptions
from transferlab.methods.problem import Problem
from transferlab.methods.weights import domain_weights


class Options(LinearOptions):
    cost: float = Field(0.1, gt=0, description="C for one row, on features of total variance 1.")


def fit(problem: Problem, options: Options) -> LinearModel:
    problem.require_source()
    source = problem.rows(~problem.is_target)
    weights = domain_weights(source.labels, ~source.is_target, source.classes, 0)
    return source.design.fit(weights, options.cost)
