"""What each sweep chose, and the validation curves that it chose by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from transferlab.evaluation.scores import SweepChoice
from transferlab.model.sweeps import describe
from transferlab.report.digits import figure_text
from transferlab.report.results import Results
from transferlab.report.style import COLOURS, MARKERS, legend_below, panels
from transferlab.report.tables import TextTable

MOST_PANELS, MOST_TICKS, MOST_LISTED = 12, 16, 3
LONGEST_TICK = 24


@dataclass(frozen=True)
class SweptCase:
    """One method's choices in all repeats of a task and budget."""

    method: str
    task: str
    budget: float
    choices: Sequence[SweepChoice]

    @property
    def settings(self) -> list[dict[str, str]]:
        return self.choices[0]["settings"]

    @property
    def counts(self) -> Counter[int]:
        return Counter(choice["chosen"] for choice in self.choices)

    @property
    def means(self) -> np.ndarray:
        """NaN for a setting that some repeat could not fit."""
        return np.asarray(np.array([c["scores"] for c in self.choices], float).mean(axis=0))


def swept_cases(results: Results) -> list[SweptCase]:
    """Those that have a score, and more than one setting to choose from."""
    found: dict[tuple[str, str, float], list[SweepChoice]] = {}
    for choice in results.choices:
        if len(choice["settings"]) > 1:
            found.setdefault((choice["method"], choice["task"], choice["budget"]), []).append(
                choice
            )
    return [
        SweptCase(method, task, budget, found[method, task, budget])
        for method in results.methods
        for task, budget in results.cases()
        if (method, task, budget) in found and method in results.scored_methods(task, budget)
    ]


def chosen_table(results: Results, cases: Sequence[SweptCase]) -> TextTable:
    def chosen(case: SweptCase) -> str:
        counts = case.counts.most_common()
        listed = [f"{describe(case.settings[n])} ({count})" for n, count in counts[:MOST_LISTED]]
        others = sum(count for _, count in counts[MOST_LISTED:])
        return "; ".join([*listed, f"others ({others})"] if others else listed)

    rows = [[case.method, case.task, f"{case.budget:g}", chosen(case)] for case in cases]
    chosen_on: dict[str, dict[str, None]] = {}
    for case in cases:
        chosen_on.setdefault(case.choices[0]["data"], {})[case.method] = None
    note = " ".join(f"Chosen on {data}: {', '.join(names)}." for data, names in chosen_on.items())
    columns = ["method", "task", results.budget_name, "chosen (in so many repeats)"]
    return TextTable("sweeps", "What each sweep chose", columns, rows, note, len(rows) > 24)


def curve_list(results: Results, cases: Sequence[SweptCase]) -> TextTable:
    rows = [
        [
            *(case.method, case.task, f"{case.budget:g}", describe(values)),
            case.choices[0]["metric"],
            "declined" if np.isnan(mean) else figure_text(mean),
            str(case.counts[number]),
        ]
        for case in cases
        for number, (values, mean) in enumerate(zip(case.settings, case.means, strict=True))
    ]
    columns = ["method", "task", results.budget_name, "setting", "metric", "validation", "chosen"]
    return TextTable("validation", "Every setting's validation score", columns, rows)


def curve_figure(results: Results, cases: Sequence[SweptCase]) -> tuple[Figure, str]:
    """With its caption. A panel for each method and task, and in it a line for each budget."""
    groups = [list(group) for _, group in groupby(cases, lambda case: (case.method, case.task))]
    # If not all fit, every method's first tasks do.
    shown = sorted(groups, key=lambda group: results.tasks.index(group[0].task))[:MOST_PANELS]
    figure, every = panels(len(shown), 2.9)
    budgets = sorted({case.budget for case in cases})
    for axes, group in zip(every, shown, strict=True):
        for case in group:
            _draw_curve(axes, case, results.budget_label(case.budget), budgets.index(case.budget))
        _label_settings(axes, group[0])
    legend_below(figure, 5)
    caption = (
        "Each setting's score on validation data, as the mean over repeats. A ring marks the one "
        "that was chosen most often."
    )
    return figure, caption + " The other tasks are in validation.csv." * (len(shown) < len(groups))


def _draw_curve(axes: Axes, case: SweptCase, label: str, number: int) -> None:
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    means, (first, second, *_) = case.means, case.settings
    # In a grid, a line joins the settings that differ only in the option that changes fastest.
    fixed = [key for key in first if first[key] == second[key]]
    for _, run in groupby(range(len(means)), lambda n: [case.settings[n][key] for key in fixed]):
        places = list(run)
        axes.plot(places, means[places], color=colour, marker=marker, markersize=3, label=label)
    ((best, _),) = case.counts.most_common(1)
    axes.plot(best, means[best], "o", color=colour, markersize=9, fillstyle="none")


def _label_settings(axes: Axes, case: SweptCase) -> None:
    places = range(0, len(case.settings), -(-len(case.settings) // MOST_TICKS))
    texts = (", ".join(case.settings[n].values()) for n in places)
    labels = [text if len(text) <= LONGEST_TICK else f"…{text[-LONGEST_TICK:]}" for text in texts]
    axes.set_xticks(places, labels, fontsize=7, rotation=90 * (len("".join(labels)) > 28))
    axes.set_xlabel(", ".join(case.settings[0]))
    axes.set_ylabel(f"validation {case.choices[0]['metric']}")
    axes.set_title(f"{case.method}\n{case.task}", fontsize=9)
