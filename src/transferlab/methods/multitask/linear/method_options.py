"""The penalties that a study tries for each estimator here.

They lie apart from the estimators, which cannot be imported without scikit-learn.
"""

from typing import Any, ClassVar

from pydantic import Field, PositiveFloat

from transferlab.options import MethodOptions


def _weights(default: list[float], term: str) -> Any:
    return Field(default, min_length=1, description=f"Weights to try for {term}.")


class PenaltyOptions(MethodOptions):
    family: ClassVar[str] = "shared-weights"


class TargetOnlyOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([1, 3, 10, 30, 100, 300], "the penalty")

    @property
    def uses_source(self) -> bool:
        return False


class PooledOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([1, 10, 100, 1000], "the penalty")


class MeanRegularisedOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([30, 100, 300, 1000, 3000], "the tasks' own parts")
    beta: list[PositiveFloat] = _weights([1, 100], "the shared part")


class L21Options(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([10, 20, 40, 80, 160], "the penalty")


class TraceNormOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([20, 40, 80, 160, 320], "the penalty")


class DirtyOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([100, 250, 600], "the shared features")
    beta: list[PositiveFloat] = _weights([10, 30], "the single entries")


class RobustOptions(PenaltyOptions):
    alpha: list[PositiveFloat] = _weights([40, 90, 200], "the shared directions")
    beta: list[PositiveFloat] = _weights([25, 75], "the outlier tasks")


BY_METHOD = {
    "target-only": TargetOnlyOptions,
    "pooled": PooledOptions,
    "mean-regularised": MeanRegularisedOptions,
    "l21": L21Options,
    "trace-norm": TraceNormOptions,
    "dirty": DirtyOptions,
    "robust": RobustOptions,
}
