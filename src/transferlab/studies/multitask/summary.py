"""What the report needs of a `multi-task` study."""

from collections.abc import Sequence
from dataclasses import dataclass

from transferlab.studies.base import Summary
from transferlab.studies.multitask.evaluate import AnnotatedEvaluation
from transferlab.studies.multitask.prepare import ReadAnnotated


@dataclass(frozen=True, kw_only=True)
class MultiTaskSummary(Summary):
    evaluations: Sequence[AnnotatedEvaluation]
    data: ReadAnnotated
