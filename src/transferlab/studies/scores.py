"""The scores that evaluation jobs hand to their study's summary."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transferlab.errors import TransferlabError
from transferlab.storage import write_json

SCORES_FILE = "scores.json"


class Scores:
    """The rows that one method adds to results.csv, and the cases that it declined."""

    def __init__(self, method: Mapping[str, Any]) -> None:
        self._method = method["name"]
        self._traits = {trait: method[trait] for trait in ("transductive", "uses_source")}
        self._rows: list[dict[str, Any]] = []
        self._declined: list[dict[str, Any]] = []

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
        case = {"task": task, "method": self._method, "budget": budget, "metric": metric}
        self._declined.append(case | {"reason": reason})

    def write(self, folder: Path) -> None:
        write_json(folder / SCORES_FILE, {"scores": self._rows, "declined": self._declined})
