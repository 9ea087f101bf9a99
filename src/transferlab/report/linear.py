"""A `linear-multi-task` study's part of the report."""

from pathlib import Path
from typing import get_args

import numpy as np

from transferlab.evaluation.verdicts import Outcome, judge
from transferlab.jobs import Context
from transferlab.options import BASELINE
from transferlab.report.results import Results
from transferlab.report.score_figures import scores_by_budget
from transferlab.report.section import Section
from transferlab.report.tables import TextTable
from transferlab.storage import read_arrays
from transferlab.studies.linear.summary import LinearSummary

OUTCOMES = get_args(Outcome)


def write_section(job: LinearSummary, context: Context) -> None:
    first = job.evaluations[0]
    tasks = read_arrays(context.folders[job.data] / "rows.npz")["tasks"]
    results = Results.of(job, context, [first.task], "nmse", "share")
    protocol = [
        f"Data set {job.data.name}: {len(tasks):,} rows in {tasks.max() + 1} tasks. "
        f"Each repeat ({results.scores.repeat.nunique()} in all) trains on a share of each task "
        "and tests on the rest.",
        f"Penalties are tuned by {first.folds}-fold cross-validation inside the training "
        f"rows. {BASELINE} is ridge regression for each task alone. nmse is the squared error over "
        "the variance of all test labels.",
    ]
    section = Section(context.output, job.name, results, protocol, "Adding related tasks")
    if len(first.budgets) > 1:
        figure = scores_by_budget(results, results.methods)
        section.add_figure("by-share", figure, "Mean nmse as each task gets more rows.")
    section.tables += _task_verdicts(job, context, results)
    section.write()


def _task_verdicts(job: LinearSummary, context: Context, results: Results) -> list[TextTable]:
    errors = {
        method: np.hstack(
            [
                read_arrays(folder / "by_task.npz")["errors"]
                for folder in _folders(job, context, method)
            ]
        )
        for method in results.methods
    }
    yardstick = results.yardstick
    methods, counts, each = [m for m in results.methods if m != yardstick], [], []
    for index, share in enumerate(job.evaluations[0].budgets):
        outcomes = [
            [
                judge(gains, results.margin, len(methods)).outcome
                for gains in (errors[yardstick] - errors[method])[index].T
            ]
            for method in methods
        ]
        for method, own in zip(methods, outcomes, strict=True):
            counts.append([f"{share:g}", method, *(str(own.count(word)) for word in OUTCOMES)])
        each += [
            [f"{share:g}", str(task + 1), *row]
            for task, row in enumerate(zip(*outcomes, strict=True))
        ]
    note = (
        f"Each task against {yardstick} on its own rows, corrected for methods but not for tasks."
    )
    return [
        TextTable(
            "task-counts", "How many tasks gain", ["share", "method", *OUTCOMES], counts, note
        ),
        TextTable(
            "task-verdicts", "Each task's verdict", ["share", "task", *methods], each, note, True
        ),
    ]


def _folders(job: LinearSummary, context: Context, method: str) -> list[Path]:
    return [context.folders[one] for one in job.evaluations if one.method.name == method]
