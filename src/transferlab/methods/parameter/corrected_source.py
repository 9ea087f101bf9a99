"""The source's model, recalibrated on the target rows, plus a model of its residuals there. It
addresses label shift and concept shift.

Trees and the kernel learner also get the source's scores as features. That is stacking (Wolpert
1992; Pred in Daumé 2007).
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.features.matrix import Matrix, as_dense, side_by_side
from transferlab.methods.learning import OtherLearner, TwoStageOptions
from transferlab.methods.linear.design import moments
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.rescaling import rescale
from transferlab.options import LearnerEntry

# Beside scaled features, the source's scores get this share of those features' total variance.
SCORES_VARIANCE = 0.5


class Options(TwoStageOptions):
    family: ClassVar[str] = "parameter"
    needs_starting_scores: ClassVar[bool] = True

    source_learner: OtherLearner = Field(
        None, description="The learner of the source's model, if it is not `learner`."
    )

    @property
    def source_model(self) -> LearnerEntry:
        return self.source_learner or self.learner


@dataclass(frozen=True)
class Corrected(Predictor):
    tag = "corrected"

    slope: float
    shifts: np.ndarray
    correction: Predictor
    source_factor: float
    """The correction has the source's scores times this among its features, unless it is 0."""

    @property
    def is_calibrated(self) -> bool:
        return self.correction.is_calibrated

    @property
    def is_classifier(self) -> bool:
        return self.correction.is_classifier

    def scores(self, features: Matrix) -> np.ndarray:
        source_scores = as_dense(features[:, -len(self.shifts) :])
        correction = self.correction.scores(_joined(features, len(self.shifts), self.source_factor))
        return np.asarray(self.slope * source_scores + self.shifts + correction)


def fit(problem: Problem, options: Options) -> Corrected:
    if not problem.source_columns:
        raise Declined("it was given no model of the source")
    target, columns = problem.rows(problem.is_target), problem.source_columns
    source_scores = as_dense(target.features[:, -columns:])
    slope, shifts = rescale(source_scores, target.labels, problem.target)
    factor = float(options.encoding == "raw" or options.full_learner.options.takes_source_scores)
    if factor and options.encoding != "raw":
        own_variance = moments(target.features[:, :-columns])[1]
        factor = (SCORES_VARIANCE * own_variance / moments(source_scores)[1]) ** 0.5
    target = replace(target, features=_joined(target.features, columns, factor))
    correction = options.learn(target, np.ones(len(source_scores)), slope * source_scores + shifts)
    return Corrected(slope, shifts, correction, factor)


def _joined(features: Matrix, columns: int, factor: float) -> Matrix:
    """With the last `columns`, which are the source model's scores, times `factor` or left out."""
    if factor == 1:
        return features
    own = features[:, :-columns]
    return side_by_side(own, factor * features[:, -columns:]) if factor else own
