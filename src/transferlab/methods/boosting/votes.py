"""How the rounds' predictions are combined."""

import numpy as np


def vote_weights(strengths: np.ndarray, last_half: bool) -> np.ndarray:
    """How much each round votes. Never empty: if no round beat chance, the last one stands."""
    votes = strengths.copy()
    first = (len(votes) + 1) // 2 - 1
    if last_half and votes[first:].any():
        votes[:first] = 0
    if not votes.any():
        votes[-1] = 1
    return votes


def confidences(scores: np.ndarray) -> np.ndarray:
    """From an SVM's scores for the classes: 0 at the far margin, and 1 at the class's own."""
    heights = np.clip(scores + 1, 1e-12, 2)
    return np.asarray(heights / heights.sum(axis=1, keepdims=True))


def weighted_median(predictions: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """For each row, the smallest prediction with at least half the vote at or below it."""
    order = np.argsort(predictions, axis=1)
    reached = np.cumsum(votes[order], axis=1) >= votes.sum() / 2
    rows = np.arange(len(predictions))
    return np.asarray(predictions[rows, order[rows, reached.argmax(axis=1)]])
