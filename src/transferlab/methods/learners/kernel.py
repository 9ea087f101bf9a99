"""A Gaussian process with a Matérn kernel on the columns' ranks. Each column has a length scale of
its own, and those and the noise maximise the marginal likelihood. Classes have a softmax link,
and amounts that vary widely are fitted by their square root.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import linalg
from scipy.special import softmax

from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.kernels.covariance import (
    KERNELS,
    inverse_length_scales,
    matern,
    squared_distances,
)
from transferlab.methods.kernels.nystroem import Nystroem
from transferlab.methods.kernels.warping import RankWarp, Warped
from transferlab.methods.options import LearnerOptions
from transferlab.methods.predictor import MetaPredictor, Predictor, class_scores
from transferlab.methods.problem import Problem

ROWS_FOR_AN_INDUCING_ROW = 20
# More, such as words, stay sparse and share one length scale.
MOST_WARPED_COLUMNS = 500
# The prior standard deviation of a column's log scale. Classes, and what another model has left
# over, say less about it than numbers do.
COLUMN_DEVIATIONS = {False: 1.0, True: 0.4}
# So that a block of the kernel matrix stays in the processor's cache.
ROWS_AT_ONCE = 100


class Options(LearnerOptions):
    takes_starting_scores: ClassVar[bool] = True
    takes_source_scores: ClassVar[bool] = True

    most_rows: int = Field(
        500,
        ge=10,
        description="The most inducing rows, which the model keeps. It is fitted on up to "
        f"{ROWS_FOR_AN_INDUCING_ROW} times as many. Of more rows, both are drawn by weight.",
    )


@dataclass(frozen=True)
class GaussianProcess(Predictor):
    tag = "gaussian-process"

    rows: np.ndarray
    """The features of the inducing rows."""
    decay: float
    """What squared distances are multiplied by, before the kernel takes them."""
    coefficients: np.ndarray
    levels: np.ndarray
    """The constant term of each output."""
    numeric: bool
    kernel: Literal["matern", "rbf"] = "matern"
    """Models of format 3 have the RBF kernel."""

    @property
    def is_classifier(self) -> bool:
        return not self.numeric

    @property
    def is_calibrated(self) -> bool:
        return True

    @cached_property
    def _squared_lengths(self) -> np.ndarray:
        return np.asarray((self.rows * self.rows).sum(axis=1))

    def scores(self, features: Matrix) -> np.ndarray:
        outputs = np.empty((features.shape[0], len(self.levels)))
        for start in range(0, len(outputs), ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            distances = squared_distances(features[block], self.rows, self._squared_lengths)
            distances *= self.decay
            outputs[block] = KERNELS[self.kernel](distances) @ self.coefficients + self.levels
        return outputs if self.numeric else class_scores(outputs)


@dataclass(frozen=True)
class Squared(MetaPredictor):
    """An amount, from a model of its square root."""

    tag = "squared"

    factor: float
    """Squaring a mean gives less than the mean of the squares. This restores the labels' mean."""

    def scores(self, features: Matrix) -> np.ndarray:
        return np.asarray(self.factor * np.maximum(self.model.scores(features), 0) ** 2)


def fit(
    problem: Problem, weights: np.ndarray, options: Options, start: np.ndarray | None = None
) -> Predictor:
    target, count = problem.target, options.most_rows
    chosen, weights = _sample(weights, count * ROWS_FOR_AN_INDUCING_ROW, problem.seed)
    features, truth = problem.features[chosen].astype(float), target.encode(problem.labels[chosen])
    if takes_root := start is None and problem.has_amounts:
        amounts, truth = truth, np.sqrt(truth)
    deviation = COLUMN_DEVIATIONS[target.is_categorical or start is not None]
    start = np.zeros(truth.shape) if start is None else start[chosen]
    residuals = truth - (softmax(start, axis=1) if target.is_categorical else start)

    warp, decay = None, 1.0
    if features.shape[1] <= MOST_WARPED_COLUMNS:
        warp = RankWarp.fit(features := as_dense(features))
        warp = warp.times(inverse_length_scales(warp(features), residuals, weights, deviation))
        features = warp(features)
    else:  # the triangular factor has the rows' distances, in few columns
        narrow = linalg.qr(as_dense(features[:count]).T, mode="r")[0][:count].T
        decay = inverse_length_scales(narrow, residuals[:count], weights[:count], 0)[0] ** 2

    rows = as_dense(features[:count])
    kernel = matern(decay * squared_distances(features, rows))
    basis = Nystroem(kernel, weights)
    coefficients, levels = (
        basis.classify(truth, start) if target.is_categorical else basis.regress(residuals)
    )
    model: Predictor = GaussianProcess(rows, decay, coefficients, levels, not target.is_categorical)
    model = Warped(model, warp) if warp else model
    if not takes_root:
        return model
    squares = np.maximum(kernel @ coefficients + levels, 0) ** 2
    return Squared(model, float((weights @ amounts).item() / ((weights @ squares).item() or 1)))


def _sample(weights: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows in an order drawn by weight, and their weights over their chance of being drawn."""
    keys = np.random.default_rng(seed).exponential(size=len(weights)) / weights
    order = np.argsort(keys)
    chosen, threshold = order[:most], keys[order[most]] if len(order) > most else np.inf
    weights = weights[chosen] / -np.expm1(-threshold * weights[chosen])
    return chosen, weights / weights.mean()
