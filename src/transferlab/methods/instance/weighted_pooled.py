"""One fit on both domains, with the source turned down to the worth of a few target rows.

This is where TrAdaBoost starts, so the difference between the two is what boosting adds.
"""

from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import WeightedOptions
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    pass


def fit(problem: Problem, options: Options) -> LinearModel:
    problem.require_source()
    weights = problem.weights(options.source_worth)
    return problem.design.fit(weights, problem.cost(options.cost, weights))
