"""A linear model for each task, of rows whose features say which task they belong to."""

from dataclasses import dataclass

import numpy as np

from transferlab.errors import TransferlabError
from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.predictor import MetaPredictor


@dataclass(frozen=True)
class ByTask(MetaPredictor):
    """Its `model` has an output for each task, and each row gets that of its own."""

    tag = "by-task"

    indicators: np.ndarray
    """For each task, the feature that marks its rows."""
    column: str
    """The user's, which names the tasks."""

    def scores(self, features: Matrix) -> np.ndarray:
        marks = as_dense(features[:, self.indicators]) != 0
        if count := int((~marks.any(axis=1)).sum()):
            raise TransferlabError(
                f"in {count:,} rows, {self.column!r} names none of the tasks that this model knows"
            )
        return np.asarray((self.model.scores(features) * marks).sum(axis=1, keepdims=True))
