"""The figures that span all studies, drawn from their published summaries."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from transferlab.report.published_summary import PublishedSummary
from transferlab.report.style import (
    BLACK,
    GREY,
    OUTCOME_STYLES,
    legend_below,
    method_style,
    panels,
    save_figure,
)


def draw_overview(
    summaries: Sequence[PublishedSummary], edges: Sequence[tuple[str, str]], folder: Path
) -> None:
    """`edges` are the pairs of rules of which the first feeds the second."""
    if compared := [summary for summary in summaries if summary["gains"]]:
        save_figure(_gains(compared), folder, "gains")
    if edges:
        save_figure(_graph(edges), folder, "graph")
    transfers = [summary for summary in compared if "reference" not in summary]
    if sum(len(summary["distances"]) for summary in transfers if summary["metric"] == "error") > 1:
        save_figure(_distances(transfers), folder, "distance")


def _gains(summaries: Sequence[PublishedSummary]) -> Figure:
    """A panel for each study and a row for each method, with a mark for each task and budget."""
    rows = [len({gain["method"] for gain in summary["gains"]}) for summary in summaries]
    columns: list[list[int]] = [[] for _ in range(min(2, len(summaries)))]
    heights = [0.0] * len(columns)
    for index in sorted(range(len(rows)), key=lambda index: -rows[index]):
        shorter = int(np.argmin(heights))
        columns[shorter].append(index)
        heights[shorter] += 0.2 * rows[index] + 0.7
    figure = Figure(figsize=(5.5 * len(columns) + 0.5, max(heights) + 0.6), layout="constrained")
    parts = figure.subfigures(1, len(columns), squeeze=False)[0]
    for part, column in zip(parts, sorted(map(sorted, columns)), strict=True):
        every = part.subplots(len(column), squeeze=False, height_ratios=[rows[i] for i in column])
        for axes, index in zip(every[:, 0], column, strict=True):
            _study_gains(axes, summaries[index])
    handles = [
        Line2D([], [], color=colour, marker=marker, label=outcome)
        for outcome, (colour, marker) in OUTCOME_STYLES.items()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=4)
    return figure


def _study_gains(axes: Axes, summary: PublishedSummary) -> None:
    methods = list(
        dict.fromkeys((gain["transductive"], gain["method"]) for gain in summary["gains"])
    )
    methods.sort(key=lambda method: method[0])
    marks = []
    for row, (_, method) in enumerate(methods):
        verdicts = [gain["verdict"] for gain in summary["gains"] if gain["method"] == method]
        places = row + np.linspace(-0.45, 0.45, len(verdicts) + 2)[1:-1]
        for place, verdict in zip(places, verdicts, strict=True):
            interval = verdict["interval"] or [verdict["gain"]] * 2
            marks.append((verdict["outcome"], place, verdict["gain"], *interval))
        if row % 2:
            axes.axhspan(row - 0.5, row + 0.5, color="#f1f3f5", zorder=0)
    for outcome, group in groupby(sorted(marks), key=lambda mark: mark[0]):
        _, heights, gains, lows, highs = zip(*group, strict=True)
        colour, marker = OUTCOME_STYLES[outcome]
        axes.hlines(heights, lows, highs, color=colour, linewidth=0.6)
        axes.plot(gains, heights, linestyle="", marker=marker, markersize=3, color=colour)
    axes.axvline(0, color=BLACK, linewidth=0.8)
    labels = [f"{name} (transductive)" if marked else name for marked, name in methods]
    axes.set_yticks(range(len(methods)), labels, fontsize=8)
    axes.set_ylim(len(methods) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    title = f"{summary['study']}: gain in {summary['metric']}"
    title += f" over {summary['reference']}" if "reference" in summary else ""
    axes.set_title(title, loc="left", fontweight="bold")


def _distances(summaries: Sequence[PublishedSummary]) -> Figure:
    figure, (axes,) = panels(1, 4.2)
    for summary in summaries:
        for task, distance in summary["distances"].items() if summary["metric"] == "error" else ():
            gains = [gain for gain in summary["gains"] if gain["task"] == task]
            for gain in gains:
                method, value = gain["method"], gain["verdict"]["gain"]
                if gain["budget"] == gains[0]["budget"] and method in ("tradaboost", "pooled"):
                    axes.plot(distance, value, linestyle="", label=method, **method_style(method))
                    axes.annotate(
                        task,
                        (distance, value),
                        (5, 0),
                        textcoords="offset points",
                        fontsize=7,
                        color=GREY,
                        va="center",
                    )
    axes.axhline(0, color=BLACK, linewidth=0.8)
    axes.set(
        xlabel="proxy A-distance (0 alike, 2 disjoint)", ylabel="gain in error over target-only"
    )
    axes.margins(x=0.15)
    if axes.get_legend_handles_labels()[0]:
        legend_below(figure)
    return figure


def _graph(edges: Sequence[tuple[str, str]]) -> Figure:
    """The rules, each to the right of those that feed it."""
    depths = dict.fromkeys(sorted({stage for edge in edges for stage in edge}), 0)
    # A rule can feed itself, and `fit` and `tradaboost` each other; such edges are not drawn.
    edges = [
        (start, end)
        for start, end in edges
        if start != end and (start, end) != ("tradaboost", "fit")
    ]
    for _ in depths:
        for start, end in edges:
            depths[end] = max(depths[end], depths[start] + 1)
    figure, (axes,) = panels(1, 3.0, width=12)
    places, boxes = {}, {}
    for stage, depth in depths.items():
        peers = [other for other in depths if depths[other] == depth]
        places[stage] = depth, (peers.index(stage) + 1) / (len(peers) + 1)
        box = {"boxstyle": "round,pad=0.4", "facecolor": "#f1f3f5", "edgecolor": GREY}
        boxes[stage] = axes.text(
            *places[stage], stage, ha="center", va="center", bbox=box, zorder=5
        )
    for start, end in edges:
        bend = 0.12 * (depths[end] - depths[start] > 1)
        arrow = {"arrowstyle": "->", "color": GREY, "connectionstyle": f"arc3,rad={bend}"}
        axes.annotate("", places[end], places[start], arrowprops=arrow | {"patchB": boxes[end]})
    axes.set(xlim=(-0.4, max(depths.values()) + 0.4), ylim=(0, 1))
    axes.set_axis_off()
    return figure
