"""TrAdaBoost's rounds as a predictor, with a record of how they went."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from transferlab.features.matrix import Matrix
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem

Vote = Literal["median", "scores", "ballots", "confidences"]


@dataclass(frozen=True)
class BoostingTrace:
    """Each round's target error and source share, and the training rows' final weights."""

    target_errors: np.ndarray
    source_shares: np.ndarray
    row_weights: np.ndarray


@dataclass(frozen=True)
class Boosted(Predictor):
    tag = "boosted"

    members: Sequence[Predictor]
    votes: np.ndarray
    vote: Vote
    record: BoostingTrace | None = field(default=None, compare=False)
    """Only after fitting. It is about the training rows, so it is not saved."""

    @classmethod
    def of_voters(
        cls, models: Sequence[Predictor], votes: np.ndarray, vote: Vote, record: BoostingTrace
    ) -> Self:
        """Without the rounds that have no vote."""
        voters = np.flatnonzero(votes)
        return cls([models[index] for index in voters.tolist()], votes[voters], vote, record)

    @property
    def is_classifier(self) -> bool:
        return self.members[0].is_classifier

    def scores(self, features: Matrix) -> np.ndarray:
        each = (member.scores(features) for member in self.members)
        if self.vote == "median":
            return weighted_median(np.hstack(list(each)), self.votes)[:, None]
        if self.vote == "ballots":
            each = (np.eye(scores.shape[1])[scores.argmax(axis=1)] for scores in each)
        elif self.vote == "confidences":
            each = (confidences(scores) for scores in each)
        total = sum(vote * scores for vote, scores in zip(self.votes, each, strict=True))
        return np.asarray(total / self.votes.sum())

    def state(self) -> dict[str, Any]:
        return super().state() | {"record": None}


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


def source_trust(
    model: Predictor, record: BoostingTrace, problem: Problem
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
