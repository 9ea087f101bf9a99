"""The figures of a comparison's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from transferlab.comparison.curves import Curve
from transferlab.report.style import BLUE, GREY, legend_below, method_style, panels

MOST_NAMED_CLASSES = 40


def confusion_figure(names: Sequence[str], counts: np.ndarray) -> Figure:
    figure, (axes,) = panels(1, min(8.0, 3 + 0.2 * len(names)))
    axes.imshow(
        counts / counts.sum(axis=1, keepdims=True).clip(1e-9), cmap="Blues", vmin=0, vmax=1.6
    )
    if len(names) <= MOST_NAMED_CLASSES:
        short = ["".join(filter(str.isprintable, name))[:24] for name in names]
        axes.set_xticks(range(len(names)), short, rotation=45, ha="right")
        axes.set_yticks(range(len(names)), short)
        for true, found in np.argwhere(counts):
            axes.text(
                found, true, f"{round(counts[true, found], 1):g}", ha="center", va="center", size=7
            )
    axes.set(xlabel="predicted", ylabel="true")
    return figure


def scatter_figure(labels: np.ndarray, predicted: np.ndarray) -> Figure:
    figure, (axes,) = panels(1, 4.0)
    axes.plot(labels, predicted, ".", color=BLUE, alpha=0.5, rasterized=len(labels) > 2000)
    axes.axline((labels[0], labels[0]), slope=1, color=GREY)
    axes.set(xlabel="true", ylabel="predicted")
    return figure


def curve_figure(curves: Sequence[Curve], metric: str) -> Figure:
    figure, (axes,) = panels(1, 3.4)
    for curve in curves:
        axes.plot(curve.labels, curve.scores, label=curve.method, **method_style(curve.method))
    axes.set(xlabel="labelled target rows in training", ylabel=metric, xlim=(0, None))
    legend_below(figure)
    return figure
