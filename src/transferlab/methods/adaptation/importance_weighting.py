"""Weight each source row by how typical it is of the target (Shimodaira 2000).

The learner tells the domains apart, and its held-out odds are the ratio of their densities (Bickel
et al. 2007). The ratio is taken to a mixture of the two, which bounds it (Yamada et al. 2013). It
assumes that a row's label does not depend on its domain.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import softmax

from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation.base import AdaptingOptions, at_most, source_and_target, with_rows
from transferlab.methods.adaptation.held_out import held_out_scores, scale_and_shifts
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem

MOST_TARGET_ROWS = 20_000


class Options(AdaptingOptions):
    settled: ClassVar[str] = "on other data sets"
    needs_weights: ClassVar[bool] = True

    mixture: float = Field(
        0.5,
        gt=0,
        le=1,
        description="The target's share of the mixture. The less, the more the weights vary.",
    )
    source_share: float = Field(
        0.2, ge=0, le=1, description="The share of the weight that is spread evenly over the rows."
    )


def fit(problem: Problem, options: Options) -> Predictor:
    source, target = source_and_target(problem)
    ratios = density_ratios(source, at_most(MOST_TARGET_ROWS, target, problem.seed), options)
    bounded = ratios / (options.mixture * ratios + 1 - options.mixture)
    factors = (1 - options.source_share) * bounded / bounded.mean() + options.source_share
    weights = source.even_weights() * factors
    return options.learn(source, weights / weights.mean())


def density_ratios(source: Problem, target: Matrix, options: Options) -> np.ndarray:
    """The target's density over the source's, at each source row."""
    count, others = len(source.labels), target.shape[0]
    domains = np.repeat([0, 1], [count, others])
    both = replace(with_rows(source, target, domains), classes=2)
    rows, scores = held_out_scores(both, options, folds=2, enough=np.inf)
    odds = np.full(len(domains), others / count)
    if len(rows):
        scale, shifts = scale_and_shifts(scores, domains[rows])
        chances = softmax(scale * scores + shifts, axis=1) + 1e-12
        odds[rows] = chances[:, 1] / chances[:, 0]
    return np.asarray(odds[:count] * count / others)
