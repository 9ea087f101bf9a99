"""A `multi-task` study's part of the report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from transferlab.jobs import Context
from transferlab.methods.multitask.options import NetworkOptions
from transferlab.options import BASELINE
from transferlab.report.results import Results
from transferlab.report.score_tables import gain_table, score_tables
from transferlab.report.section import Section
from transferlab.report.style import BLUE, GREY, ORANGE, panels
from transferlab.storage import read_arrays, read_json
from transferlab.studies.multitask.majority import MAJORITY
from transferlab.studies.multitask.scored import METRICS
from transferlab.studies.multitask.summary import MultiTaskSummary

MEANINGS = {
    "faces": "nme is the mean landmark distance ÷ the distance between the eyes; a face above 0.1 "
    "is a failure. The network looks at the whole image, then twice more where it has found the "
    "landmarks; the true ones choose no view. "
    f"{MAJORITY} always answers with the commonest class of the training rows. "
    "A mirror may hold fewer than MTFL's 10,000 training faces.",
    "scenes": "Average precision is at an overlap of 0.5, over the ten digit classes. "
    "class_accuracy, box_iou and mask_iou score each task by itself.",
}
CONFIDENT = 0.5


class _Stop(NamedTuple):
    method: str
    task: str
    share: float
    step: int
    """0 if it ran to the end."""
    steps: int


def write_section(job: MultiTaskSummary, context: Context) -> None:
    first, sizes = job.evaluations[0], read_json(context.folders[job.data] / "sizes.json")
    main, *others = METRICS[job.data.name]
    every = Results.of(job, context, [first.task], main, "share")
    networks = [method for method in job.methods if method != MAJORITY]
    results = replace(every, methods=networks)
    protocol = [
        f"Data set {job.data.name}: {sizes['training']:,} training and {sizes['test']:,} "
        f"test images. Each repeat ({len(job.seeds)} in all) draws a share of the "
        "training rows, and holds 8% of those back for early stopping and sweeps.",
        f"{BASELINE} trains the same network on each task alone, with the same batches and steps.",
        *dict.fromkeys(_what_is_shared(job)),
        MEANINGS[job.data.name],
    ]
    section = Section(context.output, job.name, results, protocol, "Adding related tasks")
    for metric in others:
        if scored := set(results.scores.method[results.scores.metric == metric]):
            own = replace(every, metric=metric, methods=[m for m in every.methods if m in scored])
            section.tables += [*score_tables(own), gain_table(own)]
            if own.transfers:
                section.findings.append(_finding(own))
    stops = [
        _Stop(method, **stop)
        for method in sorted(networks)
        for folder in _folders(job, context, method)
        for stop in read_json(folder / "stops.json")
    ]
    if stops:
        caption = "When each auxiliary task stopped, a mark for each seed. Grey: it ran to the end."
        section.add_figure("stops", _stops(stops, first.budgets), caption)
    drawn = {m: read_arrays(_folders(job, context, m)[0] / "shown.npz") for m in results.methods}
    if any(drawn.values()):
        method = max(
            reversed(drawn), key=lambda name: bool(drawn[name]) and drawn[name]["ink"].any()
        )
        caption = (
            f"The first test scenes, with the boxes, classes and masks that {method} predicts."
        )
        section.add_figure("predictions", _predictions(**drawn[method]), caption)
    section.write()


def _what_is_shared(job: MultiTaskSummary) -> Iterator[str]:
    """A method's name may be any label, so the report says what it stands for."""
    for method in (trained.method for trained in job.evaluations):
        if isinstance(options := method.options, NetworkOptions) and options.shared:
            weightings = dict.fromkeys(dict(one.options)["weighting"] for one in method.settings)
            yield (
                f"{method.name} trains one network on {', '.join(options.tasks)}, with the "
                f"weighting {' or '.join(weightings)}."
            )


def _finding(results: Results) -> str:
    outcomes = [comparison.verdict.outcome for comparison in results.transfers]
    counts = ", ".join(
        f"{outcome} in {outcomes.count(outcome)}" for outcome in sorted(set(outcomes))
    )
    return f"For {results.metric}, by method and share, the verdict is {counts}."


def _stops(stops: list[_Stop], shares: Sequence[float]) -> Figure:
    rows = list(dict.fromkeys(f"{stop.method}: {stop.task}" for stop in stops))
    figure, every = panels(len(shares), 0.9 + 0.2 * len(rows), sharey=True)
    for axes, share in zip(every, shares, strict=True):
        for stop in (stop for stop in stops if stop.share == share):
            row = rows.index(f"{stop.method}: {stop.task}")
            axes.plot(
                stop.step or stop.steps,
                row,
                "o",
                color=BLUE if stop.step else GREY,
                alpha=0.6,
            )
        axes.set_yticks(range(len(rows)), rows)
        axes.set(
            title=f"share {share:g}", xlabel="step", xlim=(0, None), ylim=(len(rows) - 0.5, -0.5)
        )
        axes.grid(axis="y", alpha=0.3)
    return figure


def _predictions(images: np.ndarray, ink: np.ndarray, detections: np.ndarray) -> Figure:
    figure, every = panels(len(images), 2.2, across=4)
    for index, axes in enumerate(every):
        picture = np.repeat(images[index, ..., None], 3, axis=2)
        picture[ink[index]] = (86, 180, 233)
        axes.imshow(picture, extent=(0, len(picture), len(picture), 0), interpolation="nearest")
        for scene, score, label, left, top, right, bottom in detections:
            if scene == index and score >= CONFIDENT:
                axes.add_patch(
                    Rectangle((left, top), right - left, bottom - top, fill=False, color=ORANGE)
                )
                axes.text(
                    left + 0.3, top + 0.5, f"{label:.0f}", color=ORANGE, va="top", weight="bold"
                )
        axes.set_axis_off()
    return figure


def _folders(job: MultiTaskSummary, context: Context, method: str) -> list[Path]:
    return [context.folders[one] for one in job.evaluations if one.method.name == method]
