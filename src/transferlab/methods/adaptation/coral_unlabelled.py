"""CORAL (Sun et al. 2016), against covariate shift: give the source's rows the mean and
covariance of the target's.

Dense features of a usual width get the whole covariance, as in the paper; others its leading
components. Like `centring`, it assumes that there is no label shift.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.features.matrix import as_dense, is_too_large_to_densify, stacked
from transferlab.methods.adaptation.base import ENOUGH_ROWS, AdaptingOptions, source_and_target
from transferlab.methods.alignment import aligned_in_full, learn_aligned, low_rank_alignment
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem

WIDEST_IN_FULL = 2048
COMPONENTS_IF_WIDER = 5


class Options(AdaptingOptions):
    settled: ClassVar[str] = "on other data sets"
    # Codes and gaps have no covariance.
    needs_scaled_features: ClassVar[bool] = True

    components: int | None = Field(
        None,
        ge=1,
        description=f"The rank of each covariance. By default it is whole up to {WIDEST_IN_FULL} "
        f"features, and {COMPONENTS_IF_WIDER} beyond.",
    )
    ridge: float = Field(
        1.0, gt=0, description="The identity's share, relative to the largest component's variance."
    )


def fit(problem: Problem, options: Options) -> Predictor:
    source, target = source_and_target(problem, ENOUGH_ROWS)
    weights, learner = source.even_weights(), options.full_learner
    count, width = source.features.shape
    fits = not is_too_large_to_densify(source.features)
    if options.components is None and width <= WIDEST_IN_FULL and fits:
        aligned = aligned_in_full(as_dense(source.features), as_dense(target), options.ridge)
        return learner.fit(replace(source, features=aligned), weights)
    rows, columns = low_rank_alignment(
        stacked(source.features, target),
        np.arange(count + target.shape[0]) >= count,
        options.components or COMPONENTS_IF_WIDER,
        options.ridge,
    )
    return learn_aligned(source, weights, learner, rows[:count], columns)
