"""TrAdaBoost (Dai et al. 2007): boosting that turns down the source rows which disagree with the
target, against negative transfer where the label follows another rule there (concept shift).

By default it follows our stabilised rule. The paper's figures belong beside `tradaboost-paper`.
"""

from typing import ClassVar, Literal

from pydantic import Field

from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.problem import Declined, Problem


class Options(WeightedOptions):
    family: ClassVar[str] = "weighting"
    stage: ClassVar[str] = "tradaboost"
    needs_weights: ClassVar[bool] = False  # a learner that takes none gets weighted resamples

    rounds: int = Field(10, ge=1, description="The most rounds to run.")
    algorithm: Literal["stabilised", "paper", "two-stage"] = Field(
        "stabilised",
        description="`paper` is the published rule on the learner's bare labels, and TrAdaBoost.R2 "
        "for numbers. `two-stage` is for numbers only.",
    )
    dynamic: bool = Field(False, description="Correct for weight drift, in classification.")


def fit(problem: Problem, options: Options) -> Boosted:
    from transferlab.methods.boosting.fitting import boost_learner

    problem.require_source()
    is_categorical = problem.target.is_categorical
    if options.algorithm == "two-stage" and is_categorical:
        raise Declined("the two-stage form is for regression")
    return boost_learner(
        problem,
        options.full_learner,
        sources=None,
        n_estimators=options.rounds,
        algorithm=options.algorithm,
        source_worth=options.source_worth,
        **({"dynamic": options.dynamic} if is_categorical else {}),
    )
