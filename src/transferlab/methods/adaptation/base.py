"""What the methods that need no target labels have in common."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from transferlab.features.matrix import Matrix, stacked
from transferlab.methods.instance import source_only
from transferlab.methods.learning import LearningOptions
from transferlab.methods.problem import Declined, Problem


class AdaptingOptions(LearningOptions):
    family: ClassVar[str] = "adaptation"
    cost_for_classes: ClassVar[float] = source_only.Options.cost_for_classes
    """So that a gain over `source-only` is not that of another cost."""

    @property
    def transductive(self) -> bool:
        return True

    @property
    def uses_target_labels(self) -> bool:
        return False


def target_rows(problem: Problem) -> Matrix:
    """The features of all target rows. Those that have labels are taken without them."""
    labelled = problem.features[problem.is_target]
    if problem.unlabelled is None:
        return labelled
    return stacked(labelled, problem.unlabelled) if labelled.shape[0] else problem.unlabelled


def source_and_target(problem: Problem) -> tuple[Problem, Matrix]:
    """The source's rows with their labels, and the target's features."""
    problem.require_source()
    target = target_rows(problem)
    if not target.shape[0]:
        raise Declined("there are no target rows to adapt to")
    return replace(problem.rows(~problem.is_target), unlabelled=None), target


def with_rows(source: Problem, further: Matrix, labels: np.ndarray) -> Problem:
    """One domain of the source's rows and further, unrelated ones. `labels` are for all."""
    groups = np.r_[source.groups, source.groups.max() + 1 + np.arange(further.shape[0])]
    features, is_target = stacked(source.features, further), np.zeros(len(labels), bool)
    return Problem(
        features, labels, is_target, source.classes, groups, source.seed, None, source.categorical
    )


def at_most(count: int, features: Matrix, seed: int) -> Matrix:
    """All the rows, or so many of them at random."""
    if features.shape[0] <= count:
        return features
    return features[np.sort(np.random.default_rng(seed).choice(features.shape[0], count, False))]
