"""The job that summarises a `domains` study."""

from collections.abc import Mapping, Sequence

from transferlab.jobs import Context
from transferlab.studies.domains.distance import MeasureDistance
from transferlab.studies.domains.evaluate import FitAndScore
from transferlab.studies.domains.features import Features
from transferlab.studies.domains.prepare import ReadDomains
from transferlab.studies.summary import Summary


class DomainsSummary(Summary):
    evaluations: Sequence[FitAndScore]
    tasks: Sequence[ReadDomains]
    features: Sequence[Features]
    distances: Sequence[MeasureDistance]
    dataset: str
    task_groups: Mapping[str, Sequence[str]]

    def run(self, context: Context) -> None:
        from transferlab.studies.domains.section import write_section

        write_section(self, context)
