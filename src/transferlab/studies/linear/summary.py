"""What the report needs of a `linear-multi-task` study."""

from collections.abc import Sequence
from dataclasses import dataclass

from transferlab.studies.base import Summary
from transferlab.studies.linear.evaluate import TuneAndScore
from transferlab.studies.linear.prepare import ReadTasks


@dataclass(frozen=True, kw_only=True)
class LinearSummary(Summary):
    evaluations: Sequence[TuneAndScore]
    data: ReadTasks
