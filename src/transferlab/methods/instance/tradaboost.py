"""Boosting that turns down the source rows which disagree with the target (Dai et al. 2007)."""

from typing import Any, Literal

from pydantic import Field

from transferlab.methods.boosting.classifier import TrAdaBoostClassifier
from transferlab.methods.boosting.regressor import TrAdaBoostRegressor
from transferlab.methods.options import WeightedOptions
from transferlab.methods.problem import Declined, Problem


class Options(WeightedOptions):
    rounds: int = Field(10, ge=1, description="The most rounds to run.")
    algorithm: Literal["stabilised", "paper", "two-stage"] = Field(
        "stabilised",
        description="`paper` is the published rule. `two-stage` is for regression.",
    )
    dynamic: bool = Field(False, description="Correct for weight drift, in classification.")


def fit(problem: Problem, options: Options) -> Any:
    problem.require_source()
    if options.algorithm == "two-stage" and problem.classes:
        raise Declined("the two-stage form is for regression")
    model = (
        TrAdaBoostClassifier(dynamic=options.dynamic) if problem.classes else TrAdaBoostRegressor()
    )
    model.set_params(
        random_state=problem.random_state,
        n_estimators=options.rounds,
        algorithm=options.algorithm,
        source_worth=options.source_worth,
        cost=options.cost,
    )
    return model.fit(problem.features, problem.labels, is_target=problem.is_target)
