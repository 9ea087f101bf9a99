"""How the settings of a sweep did on validation data, and which of them that chooses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from transferlab.evaluation.verdicts import sign_of


@dataclass(frozen=True)
class ValidationCurve:
    metric: str
    """Its name says which way is better, as in results.csv."""
    data: str
    """Completes "chosen on ..." in the report. It is never test data."""
    scores: Sequence[float]
    """One for each setting, in their order; NaN for one that could not be fitted."""
    losses: Sequence[float] = ()
    """A smooth loss for each, to break ties in a score that counts mistakes."""

    @property
    def best(self) -> int | None:
        """The best setting, or None if none has a score. Of equal ones, the earliest."""

        def rank(number: int) -> tuple[float, float]:
            # Rounded, so that equal scores tie whatever the order of their sum.
            score = float(f"{self.scores[number]:.12g}")
            loss = self.losses[number] if self.losses else 0
            return sign_of(self.metric) * score, -math.inf if math.isnan(loss) else -loss

        fitted = [number for number, score in enumerate(self.scores) if math.isfinite(score)]
        return max(fitted, key=rank, default=None)


class Choice(TypedDict):
    """What a job records of one curve, for the report."""

    task: str
    method: str
    budget: float
    repeat: int
    metric: str
    data: str
    settings: list[dict[str, str]]
    scores: list[float | None]
    chosen: int
