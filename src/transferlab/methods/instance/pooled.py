"""The learner on both domains, where a source row counts as much as a target row (All in Daumé
2007). It corrects for no shift, unless `domain_flag` lets the learner do so.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.methods.domain_flag import DomainFlagOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(DomainFlagOptions):
    family: ClassVar[str] = "pooling"

    target_weight: float = Field(1, gt=0, description="A target row counts as this many.")


def fit(problem: Problem, options: Options) -> Predictor:
    weights = problem.even_weights() * np.where(problem.is_target, options.target_weight, 1)
    return options.learn_on_both_domains(problem, weights)
