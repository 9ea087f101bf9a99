"""What an evaluation hands to its study's summary: scores, choices and declined cases."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from pydantic import JsonValue

from transferlab.errors import TransferlabError
from transferlab.evaluation.kept_predictions import (
    PREDICTIONS_FILE,
    Block,
    BlockHeader,
    narrowed,
    write_blocks,
)
from transferlab.evaluation.verdicts import UnitLosses, sign_of, stored_score
from transferlab.model.method import Method, Options
from transferlab.options import MethodOptions


def with_variant(metric: str, variant: str | None) -> str:
    """A further run has a metric of its own, such as `error_shuffled_50`."""
    return f"{metric}_{variant}" if variant else metric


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


class SweepChoice(TypedDict):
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


class DeclinedCase(TypedDict):
    task: str
    method: str
    budget: float
    metric: str
    reason: str
    is_skipped: bool
    """Whether the data cannot meet the budget, so that no method was asked."""


@dataclass
class Scores:
    """Of one method."""

    method: str
    traits: dict[str, JsonValue]
    rows: list[dict[str, JsonValue]] = field(default_factory=list)
    """Of results.csv."""
    declined: list[DeclinedCase] = field(default_factory=list)
    choices: list[SweepChoice] = field(default_factory=list)
    unit_losses: list[tuple[str, float, str, int, UnitLosses]] = field(default_factory=list)
    """By task, budget, metric and round, where the repeats are not the independent units."""
    details: list[tuple[str, float, int, Mapping[str, Any]]] = field(default_factory=list)
    """By task, budget and repeat, what the estimator said about its fit."""
    predictions: list[Block] = field(default_factory=list)

    @classmethod
    def of(cls, method: Method[MethodOptions], **traits: bool) -> Self:
        """A protocol that changes what the method sees gives the traits that then hold."""
        options = method.options
        declared: dict[str, JsonValue] = {
            "transductive": options.transductive,
            "uses_source": options.uses_source,
            "family": options.family if options.uses_source else "baseline",
        }
        return cls(method.name, declared | traits)

    def add(
        self, task: str, budget: float, repeat: int, metric: str, value: float, tested: int
    ) -> None:
        """`tested` is the number of test rows, or of their independent groups, behind the value."""
        if not math.isfinite(value):
            raise TransferlabError(f"{self.method} scored {metric} = {value} on task {task}")
        self.rows.append(
            {
                "task": task,
                "method": self.method,
                "budget": budget,
                "repeat": repeat,
                **self.traits,
                "metric": metric,
                "value": stored_score(value),
                "tested": tested,
            }
        )

    def keep(
        self,
        task: str,
        budget: float,
        repeat: int,
        rows: ArrayLike,
        labels: ArrayLike,
        predictions: ArrayLike,
        classes: Sequence[str] | None = None,
        variant: str = "",
        **further: ArrayLike,
    ) -> None:
        """Keeps the test rows behind a score. `rows` are their numbers in the data set.

        With `classes`, labels and predictions are positions among those names. Without, they are
        numbers, or a vector for each row. `further` are columns that the score needs, such as
        `episode`, each with a value for every row or one for all.
        """
        given = {**further, "row": rows, "label": labels, "prediction": predictions}
        columns = [narrowed(np.array(column)) for column in given.values()]
        if len(lengths := {len(column) for column in columns if column.ndim}) != 1:
            raise ValueError(f"the predictions' columns differ in length: {sorted(lengths)}")
        names = None if classes is None else list(map(str, classes))
        case = task, float(budget), int(repeat), variant
        self.predictions.append((BlockHeader(self.method, *case, names, list(given)), columns))

    def choose(
        self,
        task: str,
        budget: float,
        repeat: int,
        sweep: Sequence[Method[Options]],
        curve: ValidationCurve,
    ) -> Method[Options]:
        """The setting that did best on validation data. The report shows it, and the curve."""
        if (best := curve.best) is None:
            raise TransferlabError(f"no setting in the sweep of {self.method} has a finite score")
        self.choices.append(
            {
                "task": task,
                "method": self.method,
                "budget": budget,
                "repeat": repeat,
                "metric": curve.metric,
                "data": curve.data,
                "settings": [dict(setting.values) for setting in sweep],
                "scores": [float(one) if math.isfinite(one) else None for one in curve.scores],
                "chosen": best,
            }
        )
        return sweep[best]

    def decline(
        self, task: str, budget: float, metric: str, reason: str, is_skipped: bool = False
    ) -> None:
        """Voids the case's other repeats too, since a mean of the easy ones would flatter."""
        self.declined.append(
            DeclinedCase(
                task=task,
                method=self.method,
                budget=budget,
                metric=metric,
                reason=reason,
                is_skipped=is_skipped,
            )
        )

    def without_predictions(self, folder: Path) -> "Scores":
        """They go into a file of their own, which every later release can read."""
        if self.predictions:
            write_blocks(folder / PREDICTIONS_FILE, self.predictions)
        return replace(self, predictions=[])
