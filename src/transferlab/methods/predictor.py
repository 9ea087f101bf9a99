"""What a learner or a method returns, and the ways of putting predictors together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from transferlab.features.matrix import Matrix
from transferlab.parts import Part


@dataclass(frozen=True)
class Predictor(Part):
    def scores(self, features: Matrix) -> np.ndarray:
        """A column for each class, higher for the likelier; or one, with the predicted number."""
        raise NotImplementedError

    @property
    def is_calibrated(self) -> bool:
        """Whether its scores for classes are meant as logarithms of probabilities."""
        return False

    def predict(self, features: Matrix) -> np.ndarray:
        scores = self.scores(features)
        return scores[:, 0] if scores.shape[1] == 1 else np.asarray(scores.argmax(axis=1))

    def predict_proba(self, features: Matrix) -> np.ndarray:
        """Only rough, unless it `is_calibrated`. `compare` calibrates on held-out rows."""
        return np.asarray(softmax(self.scores(features), axis=1))


@dataclass(frozen=True)
class Sum(Predictor):
    """Each member's scores times its factor, added up."""

    tag = "sum"

    members: Sequence[Predictor]
    factors: np.ndarray

    def scores(self, features: Matrix) -> np.ndarray:
        terms = zip(self.members, self.factors, strict=True)
        return np.asarray(sum(f * member.scores(features) for member, f in terms))


def class_scores(outputs: np.ndarray) -> np.ndarray:
    """Two classes need only one output."""
    return np.hstack([-outputs, outputs]) if outputs.shape[1] == 1 else outputs


def as_outputs(scores: np.ndarray) -> np.ndarray:
    """The reverse of `class_scores`."""
    return np.diff(scores) / 2 if scores.shape[1] == 2 else scores
