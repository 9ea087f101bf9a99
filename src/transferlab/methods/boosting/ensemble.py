"""TrAdaBoost's rounds as a predictor, with a record of how they went."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from transferlab.features.matrix import Matrix
from transferlab.methods.boosting.votes import confidences, weighted_median
from transferlab.methods.predictor import Predictor

Vote = Literal["median", "scores", "ballots", "confidences"]


@dataclass(frozen=True)
class Record:
    target_errors: np.ndarray
    source_shares: np.ndarray
    row_weights: np.ndarray


@dataclass(frozen=True)
class Boosted(Predictor):
    tag = "boosted"

    members: Sequence[Predictor]
    votes: np.ndarray
    vote: Vote
    record: Record | None = field(default=None, compare=False)
    """Only after fitting. It is about the training rows, so it is not saved."""

    @classmethod
    def of_voters(
        cls, models: Sequence[Predictor], votes: np.ndarray, vote: Vote, record: Record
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
