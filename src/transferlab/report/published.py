"""Published figures, set beside ours with the differences in protocol."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from transferlab.report.results import Results
from transferlab.report.tables import TextTable


@dataclass(frozen=True)
class Published:
    task: str
    budget: float
    name: str
    value: float
    ours: str | None
    """The nearest of our methods; None stands for our best inductive one."""
    differences: str


def published_table(results: Results, figures: Iterable[Published]) -> list[TextTable]:
    """A table, if any of the figures is for a case that was run."""
    rows, notes, cases = [], dict[str, int](), set(results.cases())
    for figure in figures:
        if (figure.task, figure.budget) in cases:
            method = figure.ours or results.best(figure.task, figure.budget) or ""
            mean = results.mean(figure.task, figure.budget, method)
            ours = "not run" if np.isnan(mean) else f"{mean:.3f}"
            note = notes.setdefault(figure.differences, len(notes) + 1)
            case = f"{figure.task}, {figure.budget:g}"
            rows.append([case, f"{figure.name} ({note})", f"{figure.value:.3f}", method, ours])
    columns = [f"task, {results.budget_name}", "published", results.metric, "ours", results.metric]
    legend = " ".join(f"({number}) {text}" for text, number in notes.items())
    table = TextTable("published", "Published figures beside ours", columns, rows, legend)
    return [table] if rows else []
