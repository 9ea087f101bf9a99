"""The tables and figures that show where the recommended model goes wrong."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.report.style import BLUE, GREY, legend_below, method_style, panels
from transferlab.report.tables import TextTable

MOST_MISTAKES = 50
MOST_NAMED_CLASSES = 40


def confusion(held_out: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(true, predicted) counts, as the mean over the rounds of cross-validation."""
    counts = np.zeros((held_out.shape[-1],) * 2)
    for predictions in held_out.argmax(axis=-1):
        np.add.at(counts, (labels, predictions), 1 / len(held_out))
    return counts


def class_table(names: Sequence[str], ours: np.ndarray, baseline: np.ndarray) -> TextTable:
    rows = [
        [
            name,
            f"{ours[row].sum():.0f}",
            f"{ours[row, row] / ours[:, row].sum():.2f}"
            if ours[:, row].any()
            else "never predicted",
            *(f"{counts[row, row] / counts[row].sum():.2f}" for counts in (ours, baseline)),
        ]
        for row, name in enumerate(names)
    ]
    columns = ["class", "labelled", "precision", "recall", "recall of target-only"]
    return TextTable("classes", "The recommended model, class by class", columns, rows)


def confusion_figure(names: Sequence[str], counts: np.ndarray) -> Figure:
    figure, (axes,) = panels(1, min(8.0, 3 + 0.2 * len(names)))
    axes.imshow(counts / counts.sum(axis=1, keepdims=True), cmap="Blues", vmin=0, vmax=1.6)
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


def scatter_figure(predictions: np.ndarray, labels: np.ndarray) -> Figure:
    figure, (axes,) = panels(1, 4.0)
    axes.plot(labels, predictions, ".", color=BLUE, alpha=0.5, rasterized=len(labels) > 2000)
    axes.axline((labels[0], labels[0]), slope=1, color=GREY)
    axes.set(xlabel="true", ylabel="predicted")
    return figure


def curve_figure(curve: Mapping[str, Any], metric: str) -> Figure:
    figure, (axes,) = panels(1, 3.4)
    for method, scores in curve["scores"].items():
        axes.plot(curve["labels"], scores, label=method, **method_style(method))
    axes.set(xlabel="labelled target rows in training", ylabel=metric, xlim=(0, None))
    legend_below(figure)
    return figure


def _label(examples: Examples, value: Any) -> str:
    return examples.class_names[value] if examples.classes else f"{value:.6g}"


def mistake_table(examples: Examples, table: Table | None, held_out: np.ndarray) -> TextTable:
    """From the first round of cross-validation, the worst first."""
    scores, labels = held_out[0], examples.labels[examples.labelled]
    if examples.classes:
        found = scores.argmax(axis=1)
        badness = scores.max(axis=1) - scores[np.arange(len(labels)), labels]
    else:
        found, badness = scores[:, 0], np.abs(scores[:, 0] - labels)
    wrong = [
        index for index in np.argsort(-badness, kind="stable") if found[index] != labels[index]
    ]
    rows = [
        [
            examples.place(row),
            _label(examples, labels[i]),
            _label(examples, found[i]),
            table.excerpt(row) if table else "",
        ]
        for i, row in zip(wrong[:MOST_MISTAKES], examples.labelled[wrong], strict=False)
    ]
    note = f"{len(rows)} of {len(wrong)}, the worst first. Each was held out of training."
    return TextTable(
        "mistakes", "Mistakes", ["where", "label", "predicted", "content"], rows, note, True
    )


def trust_table(
    examples: Examples, table: Table | None, trust: Sequence[tuple[int, float]], method: str
) -> TextTable:
    rows = [
        [
            "most" if index < len(trust) / 2 else "least",
            examples.place(row),
            _label(examples, examples.labels[row]),
            f"{weight:.3f}",
            table.excerpt(row) if table else "",
        ]
        for index, (row, weight) in enumerate(trust)
    ]
    columns = ["trusted", "where", "label", "relative weight", "content"]
    note = (
        f"By {method}, in the first fold. The least trusted are often mislabelled or off the topic."
    )
    return TextTable("trust", "The source rows most and least trusted", columns, rows, note, True)
