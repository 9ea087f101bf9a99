"""A fitted model as plain arrays, so that it can be saved without pickle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from transferlab.methods.boosting.votes import weighted_median
from transferlab.methods.problem import Problem, scores_of


@dataclass(frozen=True)
class FrozenModel:
    coefficients: np.ndarray
    """(features, classes); or in regression (features, members), combined by a weighted median."""
    intercepts: np.ndarray
    votes: np.ndarray
    """Empty in classification."""

    def scores(self, features: Any) -> np.ndarray:
        outputs = np.asarray(features @ self.coefficients + self.intercepts)
        if len(self.votes) < 2:
            return outputs
        return weighted_median(outputs, self.votes)[:, None]


def freeze(model: Any, problem: Problem) -> FrozenModel | None:
    """None unless the model is linear, or a boosted median of linear models.

    The coefficients are read off by scoring unit rows, so this works for anybody's model.
    """
    model = getattr(model, "model", model)  # `auto` wraps its choice
    boosted = not problem.classes and hasattr(model, "source_shares_")
    members = model.estimators_ if boosted else [model]
    votes = model.estimator_weights_ if boosted else np.ones(0 if problem.classes else 1)
    width = problem.features.shape[1]
    probes = sparse.eye_array(width + 1, width, format="csr")  # the last row is the origin
    probes = probes if sparse.issparse(problem.features) else probes.toarray()
    found = np.hstack([scores_of(member, probes, problem.classes) for member in members])
    frozen = FrozenModel(found[:-1] - found[-1], found[-1], votes)
    sample = problem.features[np.flatnonzero(problem.is_target)[:200]]
    expected = scores_of(model, sample, problem.classes)
    close = np.allclose(frozen.scores(sample), expected, rtol=0, atol=1e-6 * np.abs(expected).max())
    return frozen if close else None
