"""One fit on both domains, in which the whole source weighs as much as a few target rows (Weighted
in Daumé 2007). That bounds negative transfer, and the target's class shares correct label shift.

This is where TrAdaBoost starts, so the difference between the two is what boosting adds.
"""

from typing import ClassVar

from transferlab.methods.domain_flag import DomainFlagOptions
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(DomainFlagOptions, WeightedOptions):
    family: ClassVar[str] = "weighting"


def fit(problem: Problem, options: Options) -> Predictor:
    weights = problem.weights(options.source_worth)
    return options.learn_on_both_domains(problem, weights)
