"""CORAL (Sun et al. 2016), against covariate shift: give the source rows the target's mean and
covariance, then pool the domains.

Each covariance is its leading components plus a multiple of the identity. The map is then the
identity plus a low-rank term, so sparse rows stay sparse. Only labelled target rows are used.
"""

from typing import ClassVar

from pydantic import Field

from transferlab.methods.alignment import learn_aligned, low_rank_alignment
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    family: ClassVar[str] = "feature"
    # Codes and gaps have no covariance.
    needs_scaled_features: ClassVar[bool] = True

    components: int = Field(5, ge=1, description="The rank of each covariance.")
    ridge: float = Field(
        1.0, gt=0, description="The identity's share, relative to the largest component's variance."
    )


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    move = low_rank_alignment(
        problem.features, problem.is_target, options.components, options.ridge
    )
    weights = problem.weights(options.source_worth)
    return learn_aligned(problem, weights, options.full_learner, *move)
