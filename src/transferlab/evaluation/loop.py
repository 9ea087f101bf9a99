"""The jobs that score a method, and the scores that they hand to their study's summary."""

import math
from collections.abc import Sequence
from pathlib import Path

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
from transferlab.evaluation.validation_curve import Choice, ValidationCurve
from transferlab.evaluation.verdicts import stored_score
from transferlab.jobs import Job
from transferlab.model.method import Method, Options
from transferlab.options import MethodOptions
from transferlab.storage import write_json

SCORES_FILE = "scores.json"


class Evaluation(Job):
    """It writes `Scores`. With --keep-going, a study that saves a model can do without one."""

    method: Method[MethodOptions]
    seed: int

    @property
    def stage(self) -> str:
        return self.method.options.stage


class Scores:
    """One method's rows of results.csv, with its predictions, choices and declined cases."""

    def __init__(
        self,
        method: Method[MethodOptions],
        transductive: bool | None = None,
        uses_source: bool | None = None,
    ) -> None:
        """A protocol that changes what the method sees gives the traits that then hold."""
        options, self._method = method.options, method.name
        self._traits: dict[str, JsonValue] = {
            "transductive": options.transductive if transductive is None else transductive,
            "uses_source": options.uses_source if uses_source is None else uses_source,
            "family": options.family if options.uses_source else "baseline",
        }
        self._rows: list[dict[str, JsonValue]] = []
        self._declined: list[dict[str, JsonValue]] = []
        self._choices: list[Choice] = []
        self._predictions: list[Block] = []

    def add(
        self, task: str, budget: float, repeat: int, metric: str, value: float, tested: int
    ) -> None:
        """`tested` is the number of test rows, or of their independent groups, behind the value."""
        if not math.isfinite(value):
            raise TransferlabError(f"{self._method} scored {metric} = {value} on task {task}")
        self._rows.append(
            {
                "task": task,
                "method": self._method,
                "budget": budget,
                "repeat": repeat,
                **self._traits,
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
        self._predictions.append((BlockHeader(self._method, *case, names, list(given)), columns))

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
            raise TransferlabError(f"no setting in the sweep of {self._method} has a finite score")
        self._choices.append(
            {
                "task": task,
                "method": self._method,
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

    def decline(self, task: str, budget: float, metric: str, reason: str) -> None:
        """Voids the case's other repeats too, since a mean of the easy ones would flatter."""
        case: dict[str, JsonValue] = {
            "task": task,
            "method": self._method,
            "budget": budget,
            "metric": metric,
        }
        self._declined.append(case | {"reason": reason})

    def write(self, folder: Path) -> None:
        found = {"scores": self._rows, "declined": self._declined, "choices": self._choices}
        write_json(folder / SCORES_FILE, found)
        if self._predictions:
            write_blocks(folder / PREDICTIONS_FILE, self._predictions)
