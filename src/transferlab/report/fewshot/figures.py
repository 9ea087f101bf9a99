"""The figures that are particular to a `few-shot` study."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from transferlab.datasets.class_examples import class_members, class_names
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.evaluation.episodes import EpisodeSplit, EpisodeSplitter
from transferlab.report.style import (
    COLOURS,
    MARKERS,
    RED,
    Style,
    legend_below,
    method_style,
    panels,
)

SWEEP_EPISODES = 200


def ways_and_shots(dataset: Dataset, embeddings: Mapping[str, np.ndarray], ways: int) -> Figure:
    """Cosine prototypes on each encoder: over ways at one shot, and over shots at `ways`."""
    members = class_members(dataset)
    classes, fewest = len(members), min(map(len, members.values()))
    sweeps = {
        "ways, at 1 shot": {w: (w, 1) for w in (2, 5, 10, 20, 50, 100) if w <= classes},
        f"shots, at {ways} ways": {s: (ways, s) for s in (1, 2, 3, 5, 10) if s < fewest},
    }
    figure, every = panels(2, 3.6)
    for axes, (label, sizes) in zip(every, sweeps.items(), strict=True):
        drawn = [
            EpisodeSplitter("", k, [n], 1, SWEEP_EPISODES).draw(
                dataset, n, generator("sweep", k, n)
            )
            for k, n in sizes.values()
        ]
        for encoder, vectors in embeddings.items():
            scores = [_prototype_accuracy(dataset, vectors, episodes) for episodes in drawn]
            axes.plot(list(sizes), scores, label=encoder, **method_style(encoder))
        axes.set(xlabel=label, ylabel="accuracy", xscale="log")
        axes.set_xticks(list(sizes), list(map(str, sizes)))
        axes.minorticks_off()
    legend_below(figure)
    return figure


def _prototype_accuracy(dataset: Dataset, vectors: np.ndarray, episodes: EpisodeSplit) -> float:
    prototypes = vectors[episodes.support].sum(axis=2)
    prototypes /= np.linalg.norm(prototypes, axis=-1, keepdims=True)
    found = (vectors[episodes.queries] @ prototypes.swapaxes(1, 2)).argmax(axis=-1)
    return float((found.ravel() == episodes.test_labels(dataset)).mean())


def training_curves(losses: Mapping[str, list[np.ndarray]]) -> Figure:
    figure, every = panels(len(losses), 2.4)
    for axes, (encoder, seeds) in zip(every, losses.items(), strict=True):
        for values in seeds:
            spans = np.array_split(np.arange(len(values)), min(60, len(values)))
            steps, means = zip(
                *((span[-1] + 1, values[span].mean()) for span in spans), strict=True
            )
            axes.plot(steps, means, color=method_style(encoder)["color"], linewidth=0.9)
        axes.set(title=encoder, xlabel="step", ylabel="training loss")
    return figure


def episode(dataset: Dataset, stored: EpisodeSplit, predictions: np.ndarray) -> Figure:
    """Of the episodes that `predictions` covers, the one with the most mistakes."""
    images, labels = dataset.table.pixels.values, stored.test_labels(dataset)
    labels = labels.reshape(stored.queries.shape)[: len(predictions)]
    wrong = predictions != labels
    index, side = int(wrong.sum(axis=1).argmax()), images.shape[1]
    order = np.argsort(labels[index], kind="stable").reshape(stored.ways, -1).T
    grid = np.vstack([stored.support[index, :, 0], stored.queries[index][order]])
    figure, (axes,) = panels(1, 0.6 + 0.4 * len(grid), width=12)
    axes.imshow(np.vstack([np.hstack(row) for row in images[grid]]), cmap="gray_r")
    axes.axhline(side - 0.5, color="black", linewidth=1)
    for row, column in np.argwhere(wrong[index][order]):
        left, top = column * side, (row + 1) * side
        axes.fill(
            left + side * np.array([0, 1, 1, 0]),
            top + side * np.array([0, 0, 1, 1]),
            RED,
            alpha=0.2,
        )
        axes.text(left, top, str(predictions[index][order[row, column]] + 1), color=RED, va="top")
    axes.set_xticks((np.arange(grid.shape[1]) + 0.5) * side, np.arange(grid.shape[1]) + 1)
    axes.set_yticks([side / 2, side * (len(grid) + 1) / 2], ["support", "queries"])
    return figure


def embedding_map(
    dataset: Dataset, vectors: np.ndarray, classes: int = 12, each: int = 20
) -> Figure:
    """A t-SNE map of the first examples of the first classes."""
    every = class_members(dataset)
    names = class_names(dataset)[list(every)]
    members = [rows[:each] for rows in every.values()][:classes]
    chosen = vectors[np.concatenate(members)]
    mapper = TSNE(perplexity=min(20, (len(chosen) - 1) / 3), max_iter=400, random_state=0)
    places = np.split(mapper.fit_transform(chosen), np.cumsum(list(map(len, members)))[:-1])
    figure, (axes,) = panels(1, 4.6)
    for label, points in enumerate(places):
        style = Style(
            color=COLOURS[label % len(COLOURS)], marker=MARKERS[label % len(MARKERS)], markersize=4
        )
        axes.plot(*points.T, linestyle="", label=names[label], **style)
    axes.set(xticks=[], yticks=[])
    legend_below(figure)
    return figure
