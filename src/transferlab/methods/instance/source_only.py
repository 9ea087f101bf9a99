"""The linear learner on the source rows alone: the old model, applied as it is."""

from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import LinearOptions
from transferlab.methods.problem import Problem
from transferlab.methods.weights import domain_weights


class Options(LinearOptions):
    pass


def fit(problem: Problem, options: Options) -> LinearModel:
    problem.require_source()
    source = problem.rows(~problem.is_target)
    weights = domain_weights(source.labels, ~source.is_target, source.classes, 0)
    return source.design.fit(weights, source.cost(options.cost, weights, 0.1))
