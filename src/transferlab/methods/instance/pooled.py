"""The learner on both domains, where a source row counts as much as a target row (All in Daumé
2007). It corrects for no shift, unless `domain_flag` lets the learner do so.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.methods.domain_flag import DOMAIN_FLAG, learn_with_flag
from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(LearningOptions):
    family: ClassVar[str] = "pooling"

    domain_flag: bool = Field(False, description=DOMAIN_FLAG)
    target_weight: float = Field(1, gt=0, description="A target row counts as this many.")

    @property
    def passes_features_on(self) -> bool:
        return not self.domain_flag


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    weights = problem.even_weights() * np.where(problem.is_target, options.target_weight, 1)
    if options.domain_flag:
        return learn_with_flag(problem, weights, options)
    return options.learn(problem, weights)
