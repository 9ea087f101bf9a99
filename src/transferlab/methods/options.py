"""Settings that methods share. Planning reads them, so they import nothing heavy."""

from typing import Literal

from pydantic import Field

from transferlab.options import MethodOptions

CLASSIFIER_COST = 1.5
SOURCE_WORTH = 20

Precision = Literal["auto", "float32"]
PRECISION = "`auto` convolves in bfloat16 where the processor has it built in."


class LinearOptions(MethodOptions):
    cost: float | None = Field(
        None,
        gt=0,
        description="The linear learner's C for one target row, on features of total variance 1. "
        f"By default {CLASSIFIER_COST} for classes; for numbers it is chosen on the training rows.",
    )


class WeightedOptions(LinearOptions):
    source_worth: float = Field(
        SOURCE_WORTH, ge=0, description="The whole source weighs as much as this many target rows."
    )
