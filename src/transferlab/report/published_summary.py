"""The parts of a study's summary.json that the report's overview and guide read."""

from typing import NotRequired, TypedDict

from transferlab.evaluation.verdicts import Outcome


class Judged(TypedDict):
    gain: float
    interval: list[float] | None
    outcome: Outcome


class Gain(TypedDict):
    task: str
    budget: float
    method: str
    family: str
    baseline: NotRequired[str]
    transductive: bool
    verdict: Judged


class PublishedSummary(TypedDict):
    study: str
    metric: str
    budget_name: str
    reference: NotRequired[str]
    gains: list[Gain]
    distances: dict[str, float]
