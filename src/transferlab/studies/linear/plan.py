"""The options and the jobs of a `linear-multi-task` study."""

from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.model.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.model.sweeps import require_small
from transferlab.options import MethodOptions
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.linear.evaluate import TuneAndScore
from transferlab.studies.linear.prepare import ReadTasks
from transferlab.studies.linear.summary import LinearSummary
from transferlab.validation import SWEEP, Distinct, Name


class LinearStudy(Study):
    dataset: str = Field(description="A table whose rows belong to different tasks.")
    budgets: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Distinct] = Field(
        [0.1, 0.3, 0.75], min_length=1, description="The share of each task's rows to train on."
    )
    repeats: int = Field(5, ge=1, le=1000, description="Draws of the training rows, for each seed.")
    folds: int = Field(3, ge=2, description="Folds of the training rows that tune the penalties.")
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> LinearSummary:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "grouped", f"{path}.dataset", folder)
        entries = {
            method: _as_lists(entry or {}, f"{path}.methods.{method}")
            for method, entry in self.methods.items()
        }
        methods = resolve_methods(
            entries, ["multitask.linear"], MethodOptions, f"{path}.methods", folder
        )
        require_baseline(methods, f"{path}.methods")
        data = ReadTasks(name=self.dataset, dataset=dataset)
        evaluations = [
            TuneAndScore(
                name=f"{method.name}.seed{seed}",
                method=method,
                seed=seed,
                data=data,
                task=dataset.code.TASK,
                budgets=sorted(self.budgets),
                repeats=self.repeats,
                folds=self.folds,
            )
            for method, seed in product(methods.values(), sorted(self.seeds))
        ]
        return LinearSummary(name=name, evaluations=evaluations, margin=self.margin, data=data)


def _as_lists(entry: dict[str, object], place: str) -> dict[str, object]:
    """The options of these methods are lists of values to try, which is what a sweep is."""
    require_small(entry, place)
    return {
        key: value.get(SWEEP, value) if isinstance(value, dict) and key != "use" else value
        for key, value in entry.items()
    }
