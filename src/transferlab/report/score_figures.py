"""The figures of scores that every study has."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from transferlab.report.results import Results
from transferlab.report.style import legend_below, method_style, panels


def scores_by_method(results: Results) -> Figure:
    """Each task at its smallest budget: a mark for the mean, and a dot for each repeat."""
    methods = results.ranked_methods()
    figure, every = panels(len(results.tasks), 1.0 + 0.2 * len(methods), sharey=True)
    for axes, task in zip(every, results.tasks, strict=True):
        budget = results.budgets(task)[0]
        for row, method in enumerate(methods):
            if (values := results.values(task, budget, method)) is not None:
                style = method_style(method)
                axes.plot(values, [row] * len(values), ".", color=style["color"], alpha=0.3)
                axes.plot(values.mean(), row, **style | {"markersize": 7})
        axes.set_yticks(range(len(methods)), [results.label(method) for method in methods])
        axes.set_ylim(len(methods) - 0.5, -0.5)
        axes.set(title=results.case_label(task, budget), xlabel=results.metric_of(task))
        axes.grid(axis="y", alpha=0.3)
    return figure


def scores_by_budget(results: Results, methods: Sequence[str]) -> Figure:
    tasks = [task for task in results.tasks if len(results.budgets(task)) > 1]
    figure, every = panels(len(tasks), 3.8)
    for axes, task in zip(every, tasks, strict=True):
        budgets = results.budgets(task)
        for method in methods:
            means = [results.mean(task, budget, method) for budget in budgets]
            draw_method(axes, results, method, budgets, means)
        axes.set(
            title=task, xlabel=results.budget_name, ylabel=results.metric_of(task), xscale="log"
        )
        axes.set_xticks(budgets, [f"{budget:g}" for budget in budgets])
        axes.minorticks_off()
    legend_below(figure)
    return figure


def draw_method(
    axes: Axes, results: Results, method: str, across: ArrayLike, values: ArrayLike
) -> None:
    line = "--" if method in results.transductive else "-"
    axes.plot(across, values, linestyle=line, label=results.label(method), **method_style(method))
