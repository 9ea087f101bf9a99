"""Boosting that turns down the source rows which disagree with the target (Dai et al. 2007)."""

from typing import Any, Literal

from pydantic import Field

from transferlab.methods.boosting.classifier import TrAdaBoostClassifier
from transferlab.methods.options import WeightedOptions
from transferlab.methods.problem import Problem


class Options(WeightedOptions):
    rounds: int = Field(10, ge=1, description="The most rounds to run.")
    algorithm: Literal["stabilised", "paper"] = Field(
        "stabilised", description="`paper` is the published rule, from equal weights."
    )


def fit(problem: Problem, options: Options) -> Any:
    problem.require_source()
    model = TrAdaBoostClassifier(
        n_estimators=options.rounds,
        algorithm=options.algorithm,
        source_worth=options.source_worth,
        cost=problem.cost(options.cost),
    )
    return model.fit(problem.features, problem.labels, is_target=problem.is_target)
