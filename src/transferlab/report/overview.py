"""The figures that span all studies, drawn from their published summaries."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from transferlab.report.published_summary import PublishedSummary
from transferlab.report.style import (
    BLACK,
    GREY,
    legend_below,
    method_style,
    panels,
    save_figure,
)


def draw_overview(
    summaries: Sequence[PublishedSummary], edges: Sequence[tuple[str, str]], folder: Path
) -> None:
    """`edges` are the pairs of rules of which the first feeds the second."""
    save_figure(_graph(edges), folder, "graph")
    transfers = [
        summary for summary in summaries if summary["gains"] and "reference" not in summary
    ]
    if sum(len(summary["distances"]) for summary in transfers if summary["metric"] == "error") > 1:
        save_figure(_distances(transfers), folder, "distance")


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
