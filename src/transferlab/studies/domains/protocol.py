"""How a `domains` study makes a method's problem from a split. Test labels never enter one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.evaluation.splits import Split, draw_split, generator, shuffle_share
from transferlab.features.counts import Counts
from transferlab.features.scaling import Scaling
from transferlab.methods.problem import Problem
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

    def problem(self, split: Split, seed: int, transductive: bool = False) -> tuple[Problem, Any]:
        """The problem, and the test rows' features. Features are fitted on what the method sees."""
        training, test = self.counts.rows(split.training), self.counts.rows(split.test)
        seen = self.counts.rows(np.r_[split.training, split.test]) if transductive else training
        scaling = Scaling.fit(seen)
        test_features = scaling.transform(test)
        problem = Problem(
            scaling.transform(training),
            self.labels[split.training],
            self.is_target[split.training],
            self.classes,
            self.groups[split.training],
            seed,
            test_features if transductive else None,
        )
        return problem, test_features


def with_shuffled_source(problem: Problem, share: float) -> Problem:
    labels, is_source = problem.labels.copy(), ~problem.is_target
    labels[is_source] = shuffle_share(labels[is_source], share, generator("shuffle", problem.seed))
    return replace(problem, labels=labels)


def shuffled_metric(metric: str, share: float) -> str:
    """Scores with a damaged source have a metric of their own, such as `error_shuffled_50`."""
    return f"{metric}_shuffled_{100 * share:g}" if share else metric
