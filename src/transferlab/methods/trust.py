"""Which source rows a fitted TrAdaBoost trusts."""

import numpy as np

from transferlab.methods.boosting.ensemble import Record
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


def source_trust(
    model: Predictor, record: Record, problem: Problem
) -> tuple[np.ndarray, np.ndarray]:
    """The source rows' order, most trusted first, and each one's weight over its class's largest.

    Most rows are never mistaken and so tie; these go by how well the model fits them.
    """
    source = problem.rows(~problem.is_target)
    weights = record.row_weights[~problem.is_target]
    scores = model.scores(source.features)
    if problem.target.is_categorical:
        fit = scores[np.arange(len(scores)), source.labels] - scores.mean(axis=1)
        largest = np.zeros(problem.target.width)
        np.maximum.at(largest, source.labels, weights)
        weights = weights / np.maximum(largest[source.labels], 1e-300)
    else:
        fit = -np.abs(scores[:, 0] - source.labels)
        weights = weights / max(weights.max(), 1e-300)
    return np.lexsort((-fit, -weights.round(9))), weights
