"""One model's held-out loss against another's."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from transferlab.evaluation.metrics import row_losses

ONE_SIDED_CONFIDENCE = 0.9
# As shares of a loss: the least gain that counts, and how little of the trivial loss is none.
LEAST_GAIN, SOLVED = 0.02, 0.02


@dataclass(frozen=True)
class Contrast:
    gain: float
    """The share of their loss that ours saves."""
    interval: tuple[float, float]
    is_better: bool
    is_worse: bool


def contrast(
    ours: np.ndarray, theirs: np.ndarray, labels: np.ndarray, groups: np.ndarray
) -> Contrast:
    """Of answers (rounds, rows, classes or 1). A group of rows is one unit of evidence."""
    _, group_of = np.unique(groups, return_inverse=True)
    own, other = (
        np.bincount(group_of, row_losses(answers, labels).mean(axis=0))
        for answers in (ours, theirs)
    )
    # With next to no loss on classes, what is left is only how sure a model dares to be.
    matters = True
    if ours.shape[-1] > 1:
        shares = np.bincount(labels, minlength=ours.shape[-1]) / len(labels)
        matters = max(own.sum(), other.sum()) >= SOLVED * row_losses(shares[None], labels).sum()
    # On a logarithmic scale, where a gain can come near all of the loss but never pass it.
    floor = 1e-9 * (own + other).mean() + 1e-300
    own, other = own + floor, other + floor
    spread = np.std(own / own.mean() - other / other.mean(), ddof=1) / len(own) ** 0.5
    half, ratio = stdtrit(len(own) - 1, ONE_SIDED_CONFIDENCE) * spread, own.sum() / other.sum()
    gain, low, high = (float(1 - ratio * np.exp(end)) for end in (0, half, -half))
    is_better, is_worse = low > 0 and gain >= LEAST_GAIN, high < -LEAST_GAIN
    return Contrast(gain, (low, high), bool(matters and is_better), bool(matters and is_worse))
