"""The learner on the source rows alone (SrcOnly in Daumé 2007). It corrects for no shift, and so is
the baseline of adaptation.
"""

from typing import ClassVar

from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(LearningOptions):
    family: ClassVar[str] = "pooling"

    @property
    def uses_target_labels(self) -> bool:
        return False

    @property
    def passes_features_on(self) -> bool:
        return True


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    source = problem.rows(~problem.is_target)
    return options.learn(source, source.even_weights())
