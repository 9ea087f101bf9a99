"""The learner on both domains, where a source row counts as much as a target row."""

from typing import ClassVar

from pydantic import Field

from transferlab.methods.domain_flag import DOMAIN_FLAG, learn_with_flag
from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(LearningOptions):
    cost_for_classes: ClassVar[float] = 1.0

    domain_flag: bool = Field(False, description=DOMAIN_FLAG)


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    if options.domain_flag:
        return learn_with_flag(problem, problem.even_weights(), options)
    return options.learn(problem, problem.even_weights())
