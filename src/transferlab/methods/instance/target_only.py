"""The linear learner on the labelled target rows alone: the baseline that transfer must beat."""

from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import LinearOptions
from transferlab.methods.problem import Problem


class Options(LinearOptions):
    @property
    def uses_source(self) -> bool:
        return False


def fit(problem: Problem, options: Options) -> LinearModel:
    target = problem.rows(problem.is_target)
    weights = target.weights(0)
    return target.design.fit(weights, target.cost(options.cost, weights))
