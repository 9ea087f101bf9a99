"""How every figure looks, and saving one so that the same data gives the same bytes."""

import io
import zlib
from pathlib import Path
from typing import TypedDict

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from transferlab.report.compact import compact_svg
from transferlab.storage import write_bytes

# Okabe and Ito's colours, which stay distinct with the common kinds of colour blindness.
BLACK, ORANGE, SKY, GREEN = "#000000", "#E69F00", "#56B4E9", "#009E73"
BLUE, RED, PINK, GREY = "#0072B2", "#D55E00", "#CC79A7", "#888888"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY)
MARKERS = "osD^vP"
OUTCOME_STYLES = {
    "helps": (BLUE, "^"),
    "hurts": (RED, "v"),
    "equivalent": (GREEN, "s"),
    "inconclusive": (GREY, "o"),
}
_FIXED = {
    "target-only": (BLACK, "o"),
    "source-only": (GREY, "v"),
    "pooled": (ORANGE, "^"),
    "weighted-pooled": (SKY, "D"),
    "tradaboost": (BLUE, "s"),
    "auto": (GREEN, "P"),
    "self-training": (PINK, "X"),
    "tradaboost-paper": (RED, "s"),
    "tradaboost-r2": (RED, "s"),
    "multi-source-tradaboost": (GREEN, "s"),
    "tradaboost-two-stage": (PINK, "s"),
    "prototypical": (BLUE, "s"),
    "prototypical-mixed": (SKY, "o"),
    "siamese": (ORANGE, "^"),
    "triplet": (GREEN, "v"),
    "supervised": (GREY, "D"),
    "baseline-plus-plus": (PINK, "P"),
    "meta-baseline": (RED, "X"),
    "pseudo-tasks": (BLUE, "s"),
    "mean-regularised": (BLUE, "s"),
    "l21": (GREEN, "D"),
    "trace-norm": (RED, "v"),
    "dirty": (PINK, "X"),
    "robust": (SKY, "P"),
}

matplotlib.rcParams.update(
    {
        "svg.hashsalt": "transferlab",
        "svg.fonttype": "none",
        "font.size": 9,
        "font.sans-serif": ["DejaVu Sans", "Arial"],
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "legend.frameon": False,
    }
)


class Style(TypedDict):
    color: str
    marker: str
    markersize: float


def method_style(method: str) -> Style:
    """A method has the same colour and marker everywhere; in few-shot, its encoder's colour."""
    encoder, _, classifier = method.partition("+")
    number = zlib.crc32(method.encode())
    other = COLOURS[number % len(COLOURS)], MARKERS[number // 7 % len(MARKERS)]
    colour, marker = _FIXED.get(encoder, other)
    return {"color": colour, "marker": other[1] if classifier else marker, "markersize": 4}


def panels(
    count: int, height: float = 3.2, across: int = 3, width: float = 9.0, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    columns = min(count, across)
    rows = -(-count // columns)
    figure = Figure(
        figsize=(width if count > 1 else 0.75 * width, height * rows), layout="constrained"
    )
    axes = list(figure.subplots(rows, columns, squeeze=False, sharey=sharey).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend_below(figure: Figure, columns: int = 3) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    stream = io.StringIO()
    FigureCanvasSVG(figure).print_figure(stream, format="svg", metadata={"Date": None}, dpi=110)
    write_bytes(folder / f"{name}.svg", compact_svg(stream.getvalue()).encode())
