"""MultiSource TrAdaBoost (Yao and Doretto 2010), against negative transfer from some of several
sources: every round tries each source by itself.

The round keeps the model with the least error on the target. The weights follow the `stabilised`
rule, so a source that alone is worse than chance on the target takes no part.
"""

from typing import ClassVar

from pydantic import Field

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    family: ClassVar[str] = "weighting"
    stage: ClassVar[str] = "tradaboost"
    needs_weights: ClassVar[bool] = False  # a learner that takes none gets weighted resamples

    rounds: int = Field(10, ge=1, description="The most rounds to run.")


def fit(problem: Problem, options: Options) -> Boosted:
    from transferlab.methods.boosting.fitting import boost_learner

    problem.require(ClassTarget)
    problem.require_source()
    return boost_learner(
        problem,
        options.full_learner,
        problem.domains,
        n_estimators=options.rounds,
        source_worth=options.source_worth,
    )
