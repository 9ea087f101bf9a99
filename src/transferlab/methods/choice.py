"""The model of a method that picks among others."""

from dataclasses import dataclass

import numpy as np

from transferlab.features.matrix import Matrix
from transferlab.methods.predictor import Predictor


@dataclass(frozen=True)
class Choice(Predictor):
    tag = "choice"

    chosen: str
    """For the report."""
    model: Predictor

    def scores(self, features: Matrix) -> np.ndarray:
        return self.model.scores(features)
