"""The learner, with predictions of the related labels among its features. That is multi-target
stacking (Spyromitros-Xioufis et al. 2016). It pays if those labels are known on many more rows.

A related label is absent from new rows, so only its prediction is ever a feature.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.features.matrix import Matrix, as_dense, side_by_side
from transferlab.methods.learning import OtherLearner, TwoStageOptions
from transferlab.methods.linear.design import moments
from transferlab.methods.predictor import MetaPredictor, Predictor
from transferlab.methods.problem import Declined, Problem
from transferlab.options import LearnerEntry, Teacher


class Options(TwoStageOptions):
    family: ClassVar[str] = "feature"
    learns_from: ClassVar[Teacher] = "related"
    needs_scaled_features: ClassVar[bool] = True

    related_learner: OtherLearner = Field(
        None, description="The learner that predicts the related labels, if it is not `learner`."
    )
    related_share: float = Field(
        0.5,
        gt=0,
        le=1,
        description="The share of the features' variance that those predictions get.",
    )

    @property
    def source_model(self) -> LearnerEntry:
        return self.related_learner or self.learner


@dataclass(frozen=True)
class Stacked(MetaPredictor):
    tag = "stacked"

    columns: int
    """How many of the last features are predictions of the related labels."""
    factor: float
    """What the other features are multiplied by. At 0 they are left out."""

    @property
    def is_calibrated(self) -> bool:
        return self.model.is_calibrated

    def scores(self, features: Matrix) -> np.ndarray:
        return self.model.scores(self.balanced(features))

    def balanced(self, features: Matrix) -> Matrix:
        own, related = features[:, : -self.columns], as_dense(features[:, -self.columns :])
        return side_by_side(self.factor * own, related) if self.factor else related


def fit(problem: Problem, options: Options) -> Stacked:
    if not (columns := problem.source_columns):
        raise Declined("there is no related label")
    target = problem.rows(problem.is_target)
    own, related = (
        moments(part)[1] for part in (target.features[:, :-columns], target.features[:, -columns:])
    )
    odds = 1 / options.related_share - 1
    unfitted = Stacked(Predictor(), columns, float(np.sqrt(odds * related / own)))
    target = replace(target, features=unfitted.balanced(target.features), source_columns=0)
    return replace(unfitted, model=options.learn(target, target.weights(0)))
