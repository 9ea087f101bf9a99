"""What the methods that need no target labels have in common."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from transferlab.features.matrix import Matrix, stacked
from transferlab.methods.learning import LearningOptions
from transferlab.methods.problem import Declined, Problem

ENOUGH_ROWS = 20_000
"""More would hardly change a mean, a covariance or a class's share."""


class AdaptingOptions(LearningOptions):
    family: ClassVar[str] = "adaptation"

    @property
    def transductive(self) -> bool:
        return True

    @property
    def uses_target_labels(self) -> bool:
        return False


def target_rows(problem: Problem, most: int | None = None) -> Matrix:
    """The features of the target's rows, or of so many. Any labels that they have are left out."""
    rows = problem.features[problem.is_target]
    if problem.unlabelled is not None:
        rows = stacked(rows, problem.unlabelled) if rows.shape[0] else problem.unlabelled
    return rows[drawn(most, rows.shape[0], problem.seed)] if most else rows


def source_and_target(problem: Problem, most: int | None = None) -> tuple[Problem, Matrix]:
    """The source's rows with their labels, and `target_rows`."""
    problem.require_source()
    target = target_rows(problem, most)
    if not target.shape[0]:
        raise Declined("there are no target rows to adapt to")
    return replace(problem.rows(~problem.is_target), unlabelled=None), target


def with_rows(source: Problem, further: Matrix, labels: np.ndarray) -> Problem:
    """One domain of the source's rows and further, unrelated ones. `labels` are for all."""
    groups = np.r_[source.groups, source.groups.max() + 1 + np.arange(further.shape[0])]
    features, is_target = stacked(source.features, further), np.zeros(len(labels), bool)
    return replace(
        source, features=features, labels=labels, is_target=is_target, groups=groups, domains=None
    )


def drawn(most: int, count: int, seed: int) -> np.ndarray:
    """All of `count` rows, or the `most` allowed at random, in their order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])
