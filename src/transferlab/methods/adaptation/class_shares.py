"""Correct the source's model for the shares of the target's classes (Saerens et al. 2002).

The shares are estimated from its probabilities, calibrated on held-out source rows. It assumes that
each class looks the same in both domains, and that only their shares differ.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import softmax

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation.base import (
    ENOUGH_ROWS,
    AdaptingOptions,
    held_out_scores,
    scale_and_shifts,
    source_and_target,
)
from transferlab.methods.predictor import MetaPredictor, Predictor
from transferlab.methods.problem import Declined, Problem

STEPS, CLOSE_ENOUGH = 200, 1e-5
# As if the target had so many more rows, with the source's shares. It steadies a small target.
ROWS_LIKE_THE_SOURCE = 5


class Options(AdaptingOptions):
    settled: ClassVar[str] = "calibrated on held-out source rows"

    folds: int = Field(3, ge=2, description="Of the source's rows, to calibrate the model.")


@dataclass(frozen=True)
class Shifted(MetaPredictor):
    tag = "shifted"

    shifts: np.ndarray
    """What is added to each class's score."""

    @property
    def is_calibrated(self) -> bool:
        return self.model.is_calibrated

    def scores(self, features: Matrix) -> np.ndarray:
        return np.asarray(self.model.scores(features) + self.shifts)


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require(ClassTarget)
    source, target = source_and_target(problem, ENOUGH_ROWS)
    rows, held_out = held_out_scores(source, options, options.folds)
    if not len(rows):
        raise Declined("the source has too few groups of rows to hold any out")
    model = options.learn(source, source.even_weights())
    scale, shifts = scale_and_shifts(held_out, source.labels[rows])
    seen = model.scores(target)
    before, after = (softmax(scale * scores + shifts, axis=1) for scores in (held_out, seen))
    ratios = (estimate_shares(before, after) + 1e-12) / (before.mean(axis=0) + 1e-12)
    return Shifted(model, (shifts + np.log(ratios)) / scale)


def estimate_shares(source_chances: np.ndarray, target_chances: np.ndarray) -> np.ndarray:
    """The likeliest shares, if each class looks the same in both domains (Saerens et al. 2002).

    Both are a model's calibrated probabilities, (rows, classes): of held-out source rows, and of
    target rows.
    """
    before = shares = source_chances.mean(axis=0)
    likelihoods = target_chances / np.maximum(before, 1e-12) + 1e-300
    for _ in range(STEPS):
        counts = shares * (likelihoods.T @ (1 / (likelihoods @ shares)))
        counts += ROWS_LIKE_THE_SOURCE * before
        shares, previous = counts / counts.sum(), shares
        if np.abs(shares - previous).max() < CLOSE_ENOUGH:
            break
    return np.asarray(shares)
