"""A model of the source, rescaled on the target rows, plus a model of what it still gets wrong."""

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
        own, old = _split(features, len(self.shifts))
        change = self.correction.scores(features if self.sees_source else own)
        return np.asarray(self.slope * old + self.shifts + change)


def fit(problem: Problem, options: Options) -> Corrected:
    if not problem.source_columns:
        raise Declined("it was given no model of the source")
    target = problem.rows(problem.is_target)
    own, old = _split(target.features, problem.source_columns)
    slope, shifts = rescale(old, target.labels, problem.target)
    # Only a learner that needs no common scale can use the scores as they are.
    if not (sees_source := options.encoding == "raw"):
        target = replace(target, features=own)
    correction = options.learn(target, np.ones(len(old)), slope * old + shifts)
    return Corrected(slope, shifts, correction, sees_source)


def _split(features: Matrix, columns: int) -> tuple[Matrix, np.ndarray]:
    return features[:, :-columns], as_dense(features[:, -columns:])
