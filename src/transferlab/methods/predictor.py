"""What a learner or a method returns, and the ways of putting predictors together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from transferlab.features.matrix import Matrix
from transferlab.parts import Part


@dataclass(frozen=True)
class Predictor(Part):
    """A fitted model of features. A subclass gives `scores` and `is_classifier`."""

    def scores(self, features: Matrix) -> np.ndarray:
        """(rows, the target's width): each class's decision value, or the regression's outputs."""
        raise NotImplementedError

    @property
    def is_classifier(self) -> bool:
        """The width of its scores cannot tell, since a regression may have several outputs."""
        raise NotImplementedError

    @property
    def is_calibrated(self) -> bool:
        """Whether its scores for classes are logits."""
        return False

    def predict(self, features: Matrix) -> np.ndarray:
        """Each row's class or number; or, of a regression with several outputs, all of those."""
        scores = self.scores(features)
        if self.is_classifier:
            return np.asarray(scores.argmax(axis=1))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, features: Matrix) -> np.ndarray:
        """Only rough, unless it `is_calibrated`. `compare` calibrates on out-of-fold scores."""
        if not self.is_classifier:
            raise TypeError("a regression has no class probabilities")
        return np.asarray(softmax(self.scores(features), axis=1))


@dataclass(frozen=True)
class MetaPredictor(Predictor):
    """One that holds another, and may change its features or its scores."""

    model: Predictor

    def scores(self, features: Matrix) -> np.ndarray:
        return self.model.scores(features)

    @property
    def is_classifier(self) -> bool:
        return self.model.is_classifier


@dataclass(frozen=True)
class Choice(MetaPredictor):
    """The model of a method that selects among other methods."""

    tag = "choice"

    chosen: str
    """The selected method's name, for the report."""


@dataclass(frozen=True)
class WeightedSum(Predictor):
    """Each member's scores times its factor, added up."""

    tag = "sum"

    members: Sequence[Predictor]
    factors: np.ndarray

    def scores(self, features: Matrix) -> np.ndarray:
        terms = zip(self.members, self.factors, strict=True)
        return np.asarray(sum(f * member.scores(features) for member, f in terms))

    @property
    def is_classifier(self) -> bool:
        return self.members[0].is_classifier


def class_scores(margins: np.ndarray) -> np.ndarray:
    """A column for each class, from a classifier's margins. A binary one has only one column."""
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins
