"""What the methods of unsupervised domain adaptation have in common."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from transferlab.datasets.sampling import stratified_folds
from transferlab.datasets.targets.classes import Softmax
from transferlab.features.matrix import Matrix, stacked
from transferlab.methods.learning import LearningOptions
from transferlab.methods.problem import Declined, Problem
from transferlab.options import MethodOptions

ENOUGH_ROWS = 20_000
"""More would hardly change a mean, a covariance or a class's share."""
# Beyond this many held-out rows, further folds would hardly change what is learnt from them.
ENOUGH_HELD_OUT = 3000
LOG_SCALE_PRIOR_DEVIATION, SHIFT_PRIOR_DEVIATION = 2.0, 1.0


class WithoutTargetLabels(MethodOptions):
    """The traits of every such method, on frozen features or deep."""

    family: ClassVar[str] = "adaptation"

    @property
    def transductive(self) -> bool:
        return True

    @property
    def uses_target_labels(self) -> bool:
        return False


class AdaptingOptions(WithoutTargetLabels, LearningOptions):
    pass


def target_rows(problem: Problem, most: int | None = None) -> Matrix:
    """The features of all target rows, labelled or not; or of a random sample of `most`."""
    rows = problem.features[problem.is_target]
    if problem.unlabelled is not None:
        rows = stacked(rows, problem.unlabelled) if rows.shape[0] else problem.unlabelled
    return rows[subsample(most, rows.shape[0], problem.seed)] if most else rows


def source_and_target(problem: Problem, most: int | None = None) -> tuple[Problem, Matrix]:
    """The source as a problem of its own, and the features that `target_rows` gives."""
    problem.require_source()
    target = target_rows(problem, most)
    if not target.shape[0]:
        raise Declined("there are no target rows to adapt to")
    return replace(problem.rows(~problem.is_target), unlabelled=None), target


def with_further_rows(source: Problem, further: Matrix, labels: np.ndarray) -> Problem:
    """The source with `further` rows appended, each in its own group. `labels` are for both."""
    groups = np.r_[source.groups, source.groups.max() + 1 + np.arange(further.shape[0])]
    features, is_target = stacked(source.features, further), np.zeros(len(labels), bool)
    own = source.row_weights
    weights = None if own is None else np.r_[own, np.ones(further.shape[0])]
    return replace(
        source,
        features=features,
        labels=labels,
        is_target=is_target,
        groups=groups,
        domains=None,
        row_weights=weights,
    )


def subsample(most: int, count: int, seed: int) -> np.ndarray:
    """The sorted indices of at most `most` of `count` rows, drawn at random."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def out_of_fold_scores(
    problem: Problem, options: LearningOptions, folds: int, enough: float = ENOUGH_HELD_OUT
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that were held out, and each one's scores by the model of the other folds.

    It stops once `enough` rows are scored. With only one group, no row can be held out.
    """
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
