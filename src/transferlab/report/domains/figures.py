"""The figures that are particular to a `domains` study."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from transferlab.report.domains.published import PAPER_CROSSOVER
from transferlab.report.results import Results
from transferlab.report.score_figures import draw_method, scores_by_budget
from transferlab.report.style import BLUE, GREY, RED, legend_below, method_style, panels
from transferlab.studies.domains.evaluate import BoostingRecord

Boosting = Mapping[str, Mapping[str, BoostingRecord]]
"""Task -> method -> the record of its first fit."""


def mean_gains(results: Results, task: str, method: str) -> dict[float, float]:
    """The method's gain over the baseline at each ratio, from the smallest."""
    gains = {}
    for budget in results.budgets(task):
        ours, baseline = (
            results.mean(task, budget, name) for name in (method, results.baseline(method))
        )
        gains[budget] = results.sign * (ours - baseline)
    return gains


def crossover(results: Results, task: str, method: str) -> float | None:
    """The ratio at which the method's mean first stops beating the baseline's, if it does."""
    for (low, before), (high, after) in pairwise(mean_gains(results, task, method).items()):
        if before > 0 >= after:
            return float(low * (high / low) ** (before / (before - after)))
    return None


def spans_paper_crossover(results: Results, task: str) -> bool:
    budgets = results.budgets(task)
    return results.budget_name == "ratio" and budgets[0] <= PAPER_CROSSOVER <= budgets[-1]


def scores_by_ratio(results: Results, methods: Sequence[str], boosted: Sequence[str]) -> Figure:
    figure = scores_by_budget(results, methods)
    tasks = [task for task in results.tasks if len(results.budgets(task)) > 1]
    for axes, task in zip(figure.axes, tasks, strict=True):
        if spans_paper_crossover(results, task):
            axes.axvline(PAPER_CROSSOVER, color=GREY, linestyle=":", zorder=0)
        for method in boosted:
            if ratio := crossover(results, task, method):
                axes.axvline(ratio, color=method_style(method)["color"], linewidth=1, zorder=0)
    return figure


def shuffled_shares(results: Results) -> pd.Series:
    """For each score, the share of the source's labels that were shuffled."""
    return results.scores.metric.str.extract(r"_shuffled_(.+)")[0].astype(float).fillna(0) / 100


def scores_by_corruption(results: Results) -> Figure:
    scores, shares = results.scores, shuffled_shares(results)
    swept = set(scores.method[shares > 0])
    figure, every = panels(len(results.tasks), 3.6)
    for axes, task in zip(every, results.tasks, strict=True):
        chosen = scores[(scores.task == task) & (scores.budget == results.budgets(task)[0])]
        for method in filter(swept.__contains__, results.methods):
            means = chosen[chosen.method == method].groupby(shares)["value"].mean()
            draw_method(axes, results, method, means.index, means)
        axes.set(
            title=task, xlabel="share of source labels shuffled", ylabel=results.metric_of(task)
        )
    legend_below(figure)
    return figure


def weights_by_round(boosting: Boosting) -> Figure:
    figure, every = panels(len(boosting), 3.4)
    for axes, (task, records) in zip(every, boosting.items(), strict=True):
        for method, record in records.items():
            rounds, style = np.arange(len(record.source_shares)) + 1, method_style(method)
            axes.plot(rounds, record.source_shares, label=f"{method}: source's share", **style)
            label = f"{method}: target error"
            axes.plot(rounds, record.target_errors, "--", color=style["color"], label=label)
        last = max(10, *(len(record.source_shares) for record in records.values()))
        axes.set(title=task, xlabel="round", xscale="log", ylim=(-0.03, 1.03))
        axes.set_xlim(0.9, 1.1 * last)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    legend_below(figure, 2)
    return figure


def trusted_rows(trust: Mapping[str, tuple[list[str], list[float]]], shown: int = 6) -> Figure:
    """`trust` has each task's source rows and their weights, most trusted first."""
    has_long_names = any(len(name) > 24 for names, _ in trust.values() for name in names)
    figure, every = panels(len(trust), 3.0, across=2 if has_long_names else 3)
    for axes, (task, (names, weights)) in zip(every, trust.items(), strict=True):
        count = min(shown, len(names) // 2)
        rows = [*range(count), *range(len(names) - count, len(names))]
        axes.scatter([weights[r] for r in rows], range(len(rows)), c=[BLUE] * count + [RED] * count)
        axes.set_yticks(range(len(rows)), [names[row] for row in rows], fontsize=7)
        axes.set(title=task, xlabel="relative weight", xlim=(-0.08, 1.08))
        axes.invert_yaxis()
        axes.grid(axis="y", alpha=0.3)
    return figure
