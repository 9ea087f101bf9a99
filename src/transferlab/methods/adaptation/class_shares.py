"""Correct the source's model for the shares of the target's classes (Saerens et al. 2002).

The shares are estimated from its probabilities, calibrated on held-out source rows. It assumes that
each class looks the same in both domains, and that only their shares differ.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation.base import (
    ENOUGH_ROWS,
    AdaptingOptions,
    bias_corrected_calibration,
    held_out_scores,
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
    calibration = bias_corrected_calibration(held_out, source.labels[rows])
    before, after = map(calibration.predictions, (held_out, model.scores(target)))
    ratios = (estimate_shares(before, after) + 1e-12) / (before.mean(axis=0) + 1e-12)
    return Shifted(model, (calibration.shifts + np.log(ratios)) / calibration.scale)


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
