"""The penalties that a study tries for each estimator here.

They lie apart from the estimators, which cannot be imported without scikit-learn.
"""

from typing import ClassVar

from pydantic import Field, PositiveFloat

from transferlab.options import MethodOptions


class PenaltyOptions(MethodOptions):
    family: ClassVar[str] = "shared-weights"


class TargetOnlyOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [1, 3, 10, 30, 100, 300], min_length=1, description="Weights to try for the penalty."
    )

    @property
    def uses_source(self) -> bool:
        return False


class PooledOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [1, 10, 100, 1000], min_length=1, description="Weights to try for the penalty."
    )


class MeanRegularisedOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [30, 100, 300, 1000, 3000],
        min_length=1,
        description="Weights to try for the tasks' own parts.",
    )
    beta: list[PositiveFloat] = Field(
        [1, 100], min_length=1, description="Weights to try for the shared part."
    )


class L21Options(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [10, 20, 40, 80, 160], min_length=1, description="Weights to try for the penalty."
    )


class TraceNormOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [20, 40, 80, 160, 320], min_length=1, description="Weights to try for the penalty."
    )


class DirtyOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [100, 250, 600], min_length=1, description="Weights to try for the shared features."
    )
    beta: list[PositiveFloat] = Field(
        [10, 30], min_length=1, description="Weights to try for the single entries."
    )


class RobustOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = Field(
        [40, 90, 200], min_length=1, description="Weights to try for the shared directions."
    )
    beta: list[PositiveFloat] = Field(
        [25, 75], min_length=1, description="Weights to try for the outlier tasks."
    )


BY_METHOD = {
    "target-only": TargetOnlyOptions,
    "pooled": PooledOptions,
    "mean-regularised": MeanRegularisedOptions,
    "l21": L21Options,
    "trace-norm": TraceNormOptions,
    "dirty": DirtyOptions,
    "robust": RobustOptions,
}
