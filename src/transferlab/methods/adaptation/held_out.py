"""What a learner says of rows that it has not seen, and how far to believe it."""

import numpy as np
from scipy.special import log_softmax

from transferlab.datasets.sampling import stratified_folds
from transferlab.methods.learning import LearningOptions
from transferlab.methods.problem import Problem

# Beyond this many held-out rows, further folds would hardly change what is learnt from them.
ENOUGH_HELD_OUT = 3000
# How far the logarithm of the scale, and each class's shift, are believed to lie from their start.
SCALE_DOUBT, SHIFT_DOUBT = 2.0, 1.0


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


def scale_and_shifts(scores: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Such that softmax(scale × scores + shifts) is calibrated (Alexandari et al. 2020).

    Each class has a shift of its own, since any bias would be taken for a change in its share.
    """
    from scipy.optimize import minimize

    count, classes = scores.shape
    aims = (count * np.eye(classes)[labels] + 1 / classes) / (count + 1)
    centred = scores - scores.mean(axis=1, keepdims=True)
    unit = float(centred.std()) or 1.0
    doubts = np.r_[SCALE_DOUBT, np.full(classes, SHIFT_DOUBT)]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[0]) / unit * centred
        logs = log_softmax(scaled + point[1:], axis=1)
        missed = np.exp(logs) - aims
        slopes = np.r_[(missed * scaled).sum(), missed.sum(axis=0)] + point / doubts**2
        return ((point / doubts) ** 2).sum() / 2 - (aims * logs).sum(), slopes

    limits = [(-6, 6)] * (1 + classes)
    point = minimize(loss, np.zeros(1 + classes), jac=True, method="L-BFGS-B", bounds=limits).x
    return float(np.exp(point[0]) / unit), point[1:]
