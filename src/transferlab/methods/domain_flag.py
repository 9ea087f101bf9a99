"""A further column that tells the learner which domain a row is from."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from transferlab.features.matrix import Matrix, side_by_side
from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import MetaPredictor, Predictor
from transferlab.methods.problem import Problem


@dataclass(frozen=True)
class DomainFlagged(MetaPredictor):
    """A model that was trained with the flag, and takes every new row for a target row."""

    tag = "domain-flag"

    @property
    def is_calibrated(self) -> bool:
        return self.model.is_calibrated

    def scores(self, features: Matrix) -> np.ndarray:
        return self.model.scores(_flagged(features, np.ones(features.shape[0], bool)))


class DomainFlagOptions(LearningOptions):
    domain_flag: bool = Field(
        False, description="Add a column that says which domain a row is from."
    )

    @property
    def passes_features_on(self) -> bool:
        return not self.domain_flag

    def learn_on_both_domains(self, problem: Problem, weights: np.ndarray) -> Predictor:
        problem.require_source()
        if not self.domain_flag:
            return self.learn(problem, weights)
        flagged = replace(problem, features=_flagged(problem.features, problem.is_target))
        return DomainFlagged(self.learn(flagged, weights))


def _flagged(features: Matrix, is_target: np.ndarray) -> Matrix:
    return side_by_side(features, (~is_target)[:, None].astype(features.dtype))
