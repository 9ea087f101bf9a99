"""The jobs that score a method, and the scores that they hand to their study's summary."""

import math
from pathlib import Path

from pydantic import JsonValue

from transferlab.errors import TransferlabError
from transferlab.options import MethodOptions
from transferlab.storage import write_json
from transferlab.studies.jobs import Job
from transferlab.studies.named import Method

SCORES_FILE = "scores.json"


class Evaluation(Job):
    """It writes `Scores`. With --keep-going, a study that saves a model can do without one."""

    method: Method[MethodOptions]
    seed: int

    @property
    def stage(self) -> str:
        return self.method.options.stage


class Scores:
    """The rows that one method adds to results.csv, and the cases that it declined."""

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

    def add(
        self, task: str, budget: float, repeat: int, metric: str, value: float, tested: int
    ) -> None:
        """`tested` is the number of test rows behind the value."""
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
                "value": round(float(value), 6),
                "tested": tested,
            }
        )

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
        write_json(folder / SCORES_FILE, {"scores": self._rows, "declined": self._declined})
