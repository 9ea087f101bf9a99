"""A Gaussian process with an RBF kernel, whose length scale and noise maximise the marginal
likelihood. Classes are fitted by regression on ±1.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import linalg

from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.options import LearnerOptions
from transferlab.methods.predictor import Predictor, class_scores
from transferlab.methods.problem import Problem

# The grid: `decay` times the rows' mean squared distance, and noise over signal variance.
DECAYS = (0.1, 0.3, 1.0, 3.0)
NOISES = 10 ** np.arange(-4, 1.6, 0.5)
ROWS_AT_ONCE = 500
# Up to here, dense products are the faster.
FEW_COLUMNS = 200


class Options(LearnerOptions):
    takes_starting_scores: ClassVar[bool] = True

    most_rows: int = Field(
        500, ge=10, description="The most rows to fit; of more, so many are drawn by weight."
    )


@dataclass(frozen=True)
class GaussianProcess(Predictor):
    tag = "gaussian-process"

    rows: np.ndarray
    """The features of the training rows."""
    decay: float
    """The kernel is exp(−decay × squared distance)."""
    coefficients: np.ndarray
    levels: np.ndarray
    """The prior mean of each output."""
    numeric: bool

    @property
    def is_classifier(self) -> bool:
        return not self.numeric

    def scores(self, features: Matrix) -> np.ndarray:
        if features.shape[1] <= FEW_COLUMNS:
            features = as_dense(features)
        blocks = (
            features[at : at + ROWS_AT_ONCE] for at in range(0, features.shape[0], ROWS_AT_ONCE)
        )
        kernels = (np.exp(-self.decay * _squared_distances(block, self.rows)) for block in blocks)
        outputs = np.vstack([block @ self.coefficients for block in kernels]) + self.levels
        return np.asarray(outputs if self.numeric else class_scores(outputs))


def fit(
    problem: Problem, weights: np.ndarray, options: Options, start: np.ndarray | None = None
) -> GaussianProcess:
    solver_rows, random = problem.solver_rows, np.random.default_rng(problem.seed)
    chosen = np.argsort(random.exponential(size=len(weights)) / weights)[: options.most_rows]
    offsets = 0 if start is None else solver_rows.offsets(start)
    targets = (solver_rows.targets + solver_rows.centre - offsets)[chosen]
    rows = as_dense(problem.features[chosen])
    levels = np.average(targets, 0, weights[chosen])
    roots = np.sqrt(weights[chosen] / weights[chosen].mean())[:, None]
    distances, fits = _squared_distances(rows, rows), []
    for decay in np.divide(DECAYS, distances.mean() or 1):
        eigenvalues, axes = linalg.eigh(roots * np.exp(-decay * distances) * roots.T)
        projected = axes.T @ (roots * (targets - levels))
        for noise in NOISES:
            variances = (eigenvalues.clip(0) + noise)[:, None]
            data_term = len(rows) * np.log((projected**2 / variances).mean() + 1e-300)
            fits.append((data_term + np.log(variances).sum(), decay, axes, projected / variances))
    _, decay, axes, solution = min(fits, key=lambda found: float(found[0]))
    return GaussianProcess(
        rows, float(decay), roots * (axes @ solution), levels, solver_rows.numeric
    )


def _squared_distances(features: Matrix, rows: np.ndarray) -> np.ndarray:
    lengths = (features * features).sum(axis=1)[:, None] + (rows * rows).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * (features @ rows.T), 0))
