"""How a `domains` study makes a method's problem from a split. Test labels never enter one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from transferlab.evaluation.splits import Split, draw_split, generator, shuffle_share
from transferlab.features.counts import Counts
from transferlab.model.recipe import Training
from transferlab.storage import read_arrays


@dataclass(frozen=True)
class Rows:
    counts: Counts
    labels: np.ndarray
    is_target: np.ndarray
    groups: np.ndarray

    @classmethod
    def read(cls, data: Path, features: Path) -> "Rows":
        return cls(Counts.read(features), **read_arrays(data / "rows.npz"))

    @property
    def classes(self) -> int | None:
        return None if self.labels.dtype.kind == "f" else int(self.labels.max()) + 1

    def draw(self, task: str, repeat: int, budget: float, source_rows: int | None) -> Split:
        strata = self.labels if self.classes else np.zeros(len(self.labels))
        random = generator(task, repeat)
        return draw_split(strata, self.is_target, self.groups, budget, random, source_rows)

    def training(self, split: Split, seed: int, transductive: bool = False) -> Training:
        rows = split.training
        counts = self.counts.rows(np.r_[rows, split.test] if transductive else rows)
        known = self.labels[rows], self.is_target[rows], self.groups[rows]
        return Training(counts, *known, self.classes, seed)


def with_shuffled_source(training: Training, share: float) -> Training:
    labels, is_source = training.labels.copy(), ~training.is_target
    random = generator("shuffle", training.seed)
    labels[is_source] = shuffle_share(labels[is_source], share, random)
    return replace(training, labels=labels)


def shuffled_metric(metric: str, share: float) -> str:
    """Scores with a damaged source have a metric of their own, such as `error_shuffled_50`."""
    return f"{metric}_shuffled_{100 * share:g}" if share else metric
