"""A Gaussian process: a smooth curve through few rows, as wiggly as they give evidence for."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import linalg

from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.options import LearnerOptions
from transferlab.methods.predictor import Predictor, class_scores
from transferlab.methods.problem import Problem

# Over the rows' mean squared distance; and the noise, relative to the curve's variance.
DECAYS = (0.1, 0.3, 1.0, 3.0)
NOISES = 10 ** np.arange(-4, 1.6, 0.5)
ROWS_AT_ONCE = 500
# Up to here, dense products are the faster.
FEW_COLUMNS = 200


class Options(LearnerOptions):
    takes_starting_scores: ClassVar[bool] = True

    most_rows: int = Field(500, ge=10, description="Of more, this many are drawn by their weight.")


@dataclass(frozen=True)
class GaussianProcess(Predictor):
    tag = "gaussian-process"

    rows: np.ndarray
    """The features of the training rows."""
    decay: float
    coefficients: np.ndarray
    levels: np.ndarray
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
        near = (np.exp(-self.decay * _squared_distances(block, self.rows)) for block in blocks)
        outputs = np.vstack([block @ self.coefficients for block in near]) + self.levels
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
        strengths, axes = linalg.eigh(roots * np.exp(-decay * distances) * roots.T)
        along = axes.T @ (roots * (targets - levels))
        for noise in NOISES:
            variances = (strengths.clip(0) + noise)[:, None]
            fit_to_rows = len(rows) * np.log((along**2 / variances).mean() + 1e-300)
            fits.append((fit_to_rows + np.log(variances).sum(), decay, axes, along / variances))
    _, decay, axes, solution = min(fits, key=lambda found: float(found[0]))
    return GaussianProcess(
        rows, float(decay), roots * (axes @ solution), levels, solver_rows.numeric
    )


def _squared_distances(features: Matrix, rows: np.ndarray) -> np.ndarray:
    lengths = (features * features).sum(axis=1)[:, None] + (rows * rows).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * (features @ rows.T), 0))
