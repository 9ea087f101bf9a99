"""One fit on both domains, in which the whole source weighs as much as a few target rows (Weighted
in Daumé 2007). That bounds negative transfer, and the target's class shares correct label shift.

This is where TrAdaBoost starts, so the difference between the two is what boosting adds.
"""

from typing import ClassVar

from pydantic import Field

from transferlab.methods.domain_flag import DOMAIN_FLAG, learn_with_flag
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    family: ClassVar[str] = "weighting"

    domain_flag: bool = Field(False, description=DOMAIN_FLAG)

    @property
    def passes_features_on(self) -> bool:
        return not self.domain_flag


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    weights = problem.weights(options.source_worth)
    if options.domain_flag:
        return learn_with_flag(problem, weights, options)
    return options.learn(problem, weights)
