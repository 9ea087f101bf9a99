"""The source's model, recalibrated on the target rows, plus a model of its residuals there. It
addresses label shift and concept shift.

A learner on raw features, such as trees, also gets the source's scores as features. That is
stacking (Wolpert 1992; Pred in Daumé 2007).
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field, field_validator

from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.learning import Learner, LearningOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.rescaling import rescale
from transferlab.options import LearnerEntry


class Options(LearningOptions):
    family: ClassVar[str] = "parameter"
    needs_starting_scores: ClassVar[bool] = True

    source_learner: LearnerEntry | None = Field(
        None, description="The learner of the source's model, if it is not `learner`."
    )

    @field_validator("source_learner")
    @classmethod
    def _is_a_learner(cls, entry: LearnerEntry | None) -> LearnerEntry | None:
        return entry and Learner.of(entry).entry

    @property
    def source_model(self) -> LearnerEntry:
        return self.source_learner or self.learner

    @property
    def needs_source_rows(self) -> bool:
        return False

    @property
    def imports(self) -> tuple[str, ...]:
        return *super().imports, *Learner.of(self.source_model).imports


@dataclass(frozen=True)
class Corrected(Predictor):
    tag = "corrected"

    slope: float
    shifts: np.ndarray
    correction: Predictor
    sees_source: bool
    """Whether the correction has the source's scores among its features."""

    @property
    def is_calibrated(self) -> bool:
        return self.correction.is_calibrated

    @property
    def is_classifier(self) -> bool:
        return self.correction.is_classifier

    def scores(self, features: Matrix) -> np.ndarray:
        own_features, source_scores = _split(features, len(self.shifts))
        correction = self.correction.scores(features if self.sees_source else own_features)
        return np.asarray(self.slope * source_scores + self.shifts + correction)


def fit(problem: Problem, options: Options) -> Corrected:
    if not problem.source_columns:
        raise Declined("it was given no model of the source")
    target = problem.rows(problem.is_target)
    own_features, source_scores = _split(target.features, problem.source_columns)
    slope, shifts = rescale(source_scores, target.labels, problem.target)
    # Only a learner that needs no common scale can use the scores as they are.
    if not (sees_source := options.encoding == "raw"):
        target = replace(target, features=own_features)
    correction = options.learn(target, np.ones(len(source_scores)), slope * source_scores + shifts)
    return Corrected(slope, shifts, correction, sees_source)


def _split(features: Matrix, columns: int) -> tuple[Matrix, np.ndarray]:
    """The rows' own features, and the source model's scores that follow them."""
    return features[:, :-columns], as_dense(features[:, -columns:])
