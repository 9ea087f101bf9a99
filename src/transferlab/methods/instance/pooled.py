"""The linear learner on both domains, where a source row counts as much as a target row."""

import numpy as np

from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import LinearOptions
from transferlab.methods.problem import Problem
from transferlab.methods.weights import domain_weights


class Options(LinearOptions):
    pass


def fit(problem: Problem, options: Options) -> LinearModel:
    problem.require_source()
    everything = np.ones(len(problem.labels), bool)
    weights = domain_weights(problem.labels, everything, problem.classes, 0)
    return problem.design.fit(weights, problem.cost(options.cost, weights, 1.0))
