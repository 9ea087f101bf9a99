"""Settings that the linear methods share. Planning reads them, so they import nothing heavy."""

from pydantic import Field

from transferlab.options import MethodOptions


class LinearOptions(MethodOptions):
    cost: float | None = Field(
        None,
        gt=0,
        description="The linear learner's C for one target row, on features of total variance 1. "
        "By default 1.5 for classes and 0.25 for numbers.",
    )


class WeightedOptions(LinearOptions):
    source_worth: float = Field(
        20, ge=0, description="The whole source weighs as much as this many target rows."
    )
