"""What the methods that need no target labels have in common."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from transferlab.datasets.sampling import stratified_folds
from transferlab.datasets.targets.classes import Softmax
from transferlab.features.matrix import Matrix, stacked
from transferlab.methods.learning import LearningOptions
from transferlab.methods.problem import Declined, Problem

ENOUGH_ROWS = 20_000
"""More would hardly change a mean, a covariance or a class's share."""
# Beyond this many held-out rows, further folds would hardly change what is learnt from them.
ENOUGH_HELD_OUT = 3000
LOG_SCALE_PRIOR_DEVIATION, SHIFT_PRIOR_DEVIATION = 2.0, 1.0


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


def held_out_scores(
    problem: Problem, options: LearningOptions, folds: int, enough: float = ENOUGH_HELD_OUT
) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and their scores by models of the other groups. With one group, there are none."""
    rows, scores = np.empty(0, int), np.empty((0, problem.target.width))
    random = np.random.default_rng(problem.seed)
    for fold in stratified_folds(problem.labels, problem.groups, folds, random):
        others = problem.rows(~np.isin(np.arange(len(problem.labels)), fold))
        if len(rows) < enough and len(np.unique(others.labels)) > 1:
            model = options.learn(others, others.even_weights())
            rows = np.r_[rows, fold]
            scores = np.vstack([scores, model.scores(problem.features[fold])])
    return rows, scores


def bias_corrected_calibration(scores: np.ndarray, labels: np.ndarray) -> Softmax:
    """Temperature scaling with a shift for each class (Alexandari et al. 2020).

    Without the shifts, a model's bias toward a class would be taken for label shift.
    """
    identity = np.eye(scores.shape[1])
    deviations = np.r_[LOG_SCALE_PRIOR_DEVIATION, np.full(len(identity), SHIFT_PRIOR_DEVIATION)]
    return Softmax.fit(scores, identity[labels], np.ones(len(labels)), identity, deviations)
