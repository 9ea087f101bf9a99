"""What the report needs of a `pseudo-tasks` study."""

from collections.abc import Sequence
from dataclasses import dataclass

from transferlab.studies.base import Summary
from transferlab.studies.pseudo.evaluate import TrainAndScore
from transferlab.studies.pseudo.generate import Generator
from transferlab.studies.pseudo.prepare import ReadPictures


@dataclass(frozen=True, kw_only=True)
class PseudoTaskSummary(Summary):
    evaluations: Sequence[TrainAndScore]
    data: ReadPictures
    generator: Generator
