"""The checked training rows of a TrAdaBoost estimator."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _check_sample_weight, column_or_1d

from transferlab.datasets.targets.target import Target
from transferlab.methods.problem import domain_weights


@dataclass(frozen=True)
class Rows:
    features: Any
    labels: np.ndarray
    target: Target
    is_target: np.ndarray
    counts: np.ndarray
    """How many rows each one stands for: its `sample_weight`."""
    kept: np.ndarray
    """Which of the caller's rows these are. One of weight 0 is as if it were not there."""
    are_scaled: bool = False
    """If so, the default learner takes the columns as they are."""

    @classmethod
    def of(
        cls,
        features: Any,
        labels: np.ndarray,
        target: Target,
        is_target: Any,
        sample_weight: Any = None,
    ) -> "Rows":
        mask = _target_mask(is_target, len(labels))
        counts = _check_sample_weight(sample_weight, labels, dtype=float, ensure_non_negative=True)
        if not counts[mask].any():
            raise ValueError("sample_weight is zero for every target row")
        if (kept := counts > 0).all():
            return cls(features, labels, target, mask, counts, kept)
        features = _safe_indexing(features, np.flatnonzero(kept))
        return cls(features, labels[kept], target, mask[kept], counts[kept], kept)

    @cached_property
    def copies(self) -> np.ndarray:
        """A number for each row of numbers, shared by those that are the same."""
        direction = np.random.default_rng(0).normal(size=self.features.shape[1])
        # Single precision, since a product's last digits may depend on the row's place.
        marks = np.float32(self.features @ direction) + 1j * self.labels
        return np.asarray(np.unique(marks, return_inverse=True)[1])

    def weights(self, source_worth: float) -> np.ndarray:
        return domain_weights(self.labels, self.is_target, self.target, source_worth, self.counts)


def one_for_each_row(values: Any, rows: int, name: str) -> np.ndarray:
    column: np.ndarray = column_or_1d(values, input_name=name)
    if len(column) != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {len(column)}")
    return column


def _target_mask(is_target: Any, rows: int) -> np.ndarray:
    if is_target is None:
        return np.ones(rows, bool)
    mask = one_for_each_row(is_target, rows, "is_target")
    if not np.isin(mask, (0, 1)).all():
        raise ValueError("is_target must hold True or False for each row")
    if not mask.any():
        raise ValueError("is_target marks no target row; TrAdaBoost needs labelled target rows")
    return mask.astype(bool)
