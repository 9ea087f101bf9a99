"""TrAdaBoost against concept shift, by the rule of Dai, Yang, Xue and Yu (2007), over a
class-balanced linear SVM.

A round's hypothesis is the SVM's confidence, from 0 to 1. Its bare label would be right for every
target row of a text task, and the rule would have no error to act on.
"""

from typing import ClassVar, Self

from pydantic import Field

from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.problem import Declined, Problem
from transferlab.options import MethodOptions


class Options(MethodOptions):
    family: ClassVar[str] = "weighting"
    stage: ClassVar[str] = "tradaboost"

    rounds: int = Field(100, ge=1, description="The paper's N. The later half of them vote.")
    cost: float = Field(
        0.3, gt=0, description="The SVM's C for the mean row, on features of total variance 1."
    )
    source_weight: float = Field(
        1, ge=0, description="A source row's starting weight, where a target row's is 1."
    )

    @property
    def uses_source(self) -> bool:
        return self.source_weight > 0

    @property
    def without_source(self) -> Self:
        """Its late rounds have a far higher C than `target-only`, and that is no transfer."""
        return self.model_copy(update={"source_weight": 0.0})


def fit(problem: Problem, options: Options) -> Boosted:
    from transferlab.methods.boosting.fitting import boost_confidences

    if not problem.target.is_categorical:
        raise Declined("it is for classes only; for numbers, give tradaboost `algorithm: paper`")
    if options.uses_source:
        problem.require_source()
    return boost_confidences(problem, options.rounds, options.cost, options.source_weight)
