"""The settings of a comparison that its model and its conclusion depend on."""

from collections.abc import Sequence
from dataclasses import dataclass

from transferlab.comparison.folds import Folding
from transferlab.datasets.user_files.layout import Layout
from transferlab.evaluation.metrics import MetricName
from transferlab.features.backbones.settings import Backbone


@dataclass(frozen=True)
class Question:
    layout: Layout | None
    """None for images."""
    backbones: Sequence[Backbone]
    """If there are several, LogME chooses."""
    backbone_not_fetched: str | None
    folding: Folding
    metric: MetricName | None
    margin: float
