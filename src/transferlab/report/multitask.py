"""A `multi-task` study's part of the report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from transferlab.datasets.dataset import Dataset
from transferlab.evaluation.detection import detection_metrics
from transferlab.evaluation.holdout import VALIDATION_SHARE
from transferlab.jobs import Context
from transferlab.methods.multitask.majority import MAJORITY
from transferlab.methods.multitask.options import NetworkOptions
from transferlab.options import BASELINE
from transferlab.report.results import Results
from transferlab.report.score_tables import gain_table, score_tables
from transferlab.report.section import Section
from transferlab.report.style import BLUE, GREY, ORANGE, panels
from transferlab.studies.multitask.evaluate import DetectedExamples
from transferlab.studies.multitask.plan import MultiTaskSummary

# By the main metric.
MEANINGS = {
    "nme": "nme is the mean landmark distance ÷ the distance between the eyes; a face above 0.1 "
    "is a failure. The network looks at the whole image, then twice more where it has found the "
    "landmarks; the true ones choose no view.",
    "box_ap50": "Average precision is at an overlap of 0.5, and is the mean over classes. "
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


def write_section(summary: MultiTaskSummary, context: Context) -> None:
    first, dataset = summary.evaluations[0], context.result(summary.data)
    by_target = (metric for target in dataset.targets for metric in target.reported_metrics)
    main, *others = *detection_metrics(dataset.targets), *by_target
    every = Results.of(summary, context, [first.task], main, first.splitter.budget_name)
    results = replace(every, methods=[method for method in summary.methods if method != MAJORITY])
    protocol = list(dict.fromkeys(_protocol(summary, dataset, main)))
    section = Section(context.output, summary.name, results, protocol, "Adding related tasks")
    for metric in others:
        if scored := set(results.scores.method[results.scores.metric == metric]):
            own = replace(every, metric=metric, methods=[m for m in every.methods if m in scored])
            section.tables += [*score_tables(own), gain_table(own)]
            if own.transfers:
                section.findings.append(_finding(own))
    stops: list[_Stop] = []
    examples: dict[str, DetectedExamples] = {}
    for job in summary.evaluations:
        method = job.method.name
        for _, share, seed, details in context.result(job).details:
            stopped = details.get("stops", {}).items()
            stops += [_Stop(method, task, share, step, details["steps"]) for task, step in stopped]
            if "examples" in details and seed == first.seed:  # the largest share comes last
                examples[method] = details["examples"]
    if stops:
        caption = "When each auxiliary task stopped, a mark for each seed. Grey: it ran to the end."
        section.add_figure("stops", _stops(sorted(stops, key=lambda stop: stop.method)), caption)
    if examples:
        method = max(reversed(examples), key=lambda name: examples[name].masks is not None)
        caption = (
            f"The first test scenes, with the boxes, classes and masks that {method} predicts."
        )
        section.add_figure("predictions", _predictions(dataset, examples[method]), caption)
    section.write()


def _protocol(summary: MultiTaskSummary, dataset: Dataset, metric: str) -> Iterator[str]:
    tested = len(dataset.fixed_rows["test"])
    yield (
        f"Data set {summary.data.name}: {len(dataset) - tested:,} training and {tested:,} test "
        f"images. Each repeat ({len(summary.seeds)} in all) draws a share of the training rows, "
        f"and holds {VALIDATION_SHARE:.0%} of those back for early stopping and sweeps."
    )
    yield f"{BASELINE} trains the same network on each task alone, with the same batches and steps."
    # A method's name may be any label, so the report says what it stands for.
    for method in (job.method for job in summary.evaluations):
        if isinstance(options := method.options, NetworkOptions) and options.shared:
            weightings = dict.fromkeys(dict(one.options)["weighting"] for one in method.settings)
            yield (
                f"{method.name} trains one network on {', '.join(options.tasks)}, with the "
                f"weighting {' or '.join(weightings)}."
            )
    if metric in MEANINGS:
        yield MEANINGS[metric]
    if MAJORITY in summary.methods:
        yield f"{MAJORITY} always predicts the commonest class of the training rows."
    yield from dataset.notes


def _finding(results: Results) -> str:
    outcomes = [comparison.verdict.outcome for comparison in results.transfers]
    counts = ", ".join(
        f"{outcome} in {outcomes.count(outcome)}" for outcome in sorted(set(outcomes))
    )
    return f"For {results.metric}, by method and share, the verdict is {counts}."


def _stops(stops: list[_Stop]) -> Figure:
    shares = sorted({stop.share for stop in stops})
    rows = list(dict.fromkeys(f"{stop.method}: {stop.task}" for stop in stops))
    figure, every = panels(len(shares), 0.9 + 0.2 * len(rows), sharey=True)
    for axes, share in zip(every, shares, strict=True):
        for stop in (stop for stop in stops if stop.share == share):
            row = rows.index(f"{stop.method}: {stop.task}")
            axes.plot(
                stop.step or stop.steps, row, "o", color=BLUE if stop.step else GREY, alpha=0.6
            )
        axes.set_yticks(range(len(rows)), rows)
        axes.set(
            title=f"share {share:g}", xlabel="step", xlim=(0, None), ylim=(len(rows) - 0.5, -0.5)
        )
        axes.grid(axis="y", alpha=0.3)
    return figure


def _predictions(dataset: Dataset, examples: DetectedExamples) -> Figure:
    images, found = dataset.table.rows(examples.rows).pixels.values, examples.detections
    figure, every = panels(len(images), 2.2, across=4)
    for index, axes in enumerate(every):
        picture = np.repeat(images[index, ..., None], 3, axis=2)
        if examples.masks is not None:
            picture[examples.masks[index]] = (86, 180, 233)
        axes.imshow(picture, extent=(0, len(picture), len(picture), 0), interpolation="nearest")
        own = (found.rows == examples.rows[index]) & (found.confidences >= CONFIDENT)
        for label, box in zip(found.classes[own], found.boxes[own].tolist(), strict=True):
            left, top, right, bottom = box
            axes.add_patch(
                Rectangle((left, top), right - left, bottom - top, fill=False, color=ORANGE)
            )
            name = found.class_names[label]
            axes.text(left + 0.3, top + 0.5, name, color=ORANGE, va="top", weight="bold")
        axes.set_axis_off()
    return figure
