"""Which source rows a fitted TrAdaBoost trusts."""

from typing import Any

import numpy as np

from transferlab.methods.problem import Problem, scores_of


def source_trust(model: Any, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The source rows' order, most trusted first, and each one's weight over its class's largest.

    Most rows are never mistaken and so tie; these go by how well the model fits them.
    """
    source = problem.rows(~problem.is_target)
    weights = model.row_weights_[~problem.is_target]
    scores = scores_of(model, source.features, problem.classes)
    if problem.classes:
        fit = scores[np.arange(len(scores)), source.labels] - scores.mean(axis=1)
        largest = np.zeros(problem.classes)
        np.maximum.at(largest, source.labels, weights)
        weights = weights / np.maximum(largest[source.labels], 1e-300)
    else:
        fit = -np.abs(scores[:, 0] - source.labels)
        weights = weights / max(weights.max(), 1e-300)
    return np.lexsort((-fit, -weights.round(9))), weights
