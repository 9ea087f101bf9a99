"""The learner on the labelled target rows alone (TgtOnly in Daumé 2007). A method that does worse
than this baseline shows negative transfer.
"""

from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(LearningOptions):
    @property
    def uses_source(self) -> bool:
        return False

    @property
    def needs_source_rows(self) -> bool:
        return False

    @property
    def passes_features_on(self) -> bool:
        return True


def fit(problem: Problem, options: Options) -> Predictor:
    target = problem.rows(problem.is_target)
    return options.learn(target, target.weights(0))
