"""Importance weighting (Shimodaira 2000), against covariate shift: weight each source row by the
ratio of the target's density to the source's.

A domain classifier's out-of-fold odds estimate that ratio (Bickel et al. 2007). Where the domains
barely overlap, a few rows would get all the weight, so the ratios are flattened by a power. It
assumes that, given its features, a row's label does not depend on its domain.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation.base import (
    ENOUGH_ROWS,
    AdaptingOptions,
    bias_corrected_calibration,
    out_of_fold_scores,
    source_and_target,
    with_further_rows,
)
from transferlab.methods.learners import estimator
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(AdaptingOptions):
    settled: ClassVar[str] = "on other data sets"
    needs_weights: ClassVar[bool] = True

    effective_share: float = Field(
        0.7,
        ge=0,
        le=1,
        description="Weights are flattened until the effective sample size is this share.",
    )


def fit(problem: Problem, options: Options) -> Predictor:
    source, target = source_and_target(problem, ENOUGH_ROWS)
    ratios = density_ratios(source, target, options)
    for power in np.linspace(1, 0, 51):
        factors = ratios**power
        if factors.mean() ** 2 >= options.effective_share * (factors**2).mean():
            break
    weights = source.even_weights() * factors
    return options.learn(source, weights / weights.mean())


def density_ratios(source: Problem, target: Matrix, options: Options) -> np.ndarray:
    """The target's density over the source's, at each source row."""
    count, others = len(source.labels), target.shape[0]
    domains = np.repeat([0, 1], [count, others])
    both = replace(with_further_rows(source, target, domains), target=ClassTarget.numbered(2))
    is_regression = not source.target.is_categorical
    if isinstance(options.full_learner.options, estimator.Options) and is_regression:
        options = Options()  # a scikit-learn regressor cannot be the domain classifier
    rows, scores = out_of_fold_scores(both, options, folds=2, enough=np.inf)
    odds = np.full(len(domains), others / count)
    if len(rows):
        probabilities = (
            bias_corrected_calibration(scores, domains[rows]).predictions(scores) + 1e-12
        )
        odds[rows] = probabilities[:, 1] / probabilities[:, 0]
    return np.asarray(odds[:count] * count / others)
