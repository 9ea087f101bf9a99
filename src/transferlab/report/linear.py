"""A `linear-multi-task` study's part of the report."""

from collections import defaultdict
from typing import get_args

import numpy as np

from transferlab.evaluation.verdicts import Outcome, judge
from transferlab.jobs import Context
from transferlab.options import BASELINE
from transferlab.report.results import Results
from transferlab.report.score_figures import scores_by_budget
from transferlab.report.section import Section
from transferlab.report.tables import TextTable
from transferlab.studies.linear import LinearSummary

OUTCOMES = get_args(Outcome)


def write_section(summary: LinearSummary, context: Context) -> None:
    first, dataset = summary.evaluations[0], context.result(summary.data)
    results = Results.of(summary, context, [first.task], "nmse", first.splitter.budget_name)
    protocol = [
        f"Data set {summary.data.name}: {len(dataset):,} rows in {len(dataset.domain_names)} "
        f"tasks. Each repeat ({results.scores.repeat.nunique()} in all) trains on a share of each "
        "task and tests on the rest.",
        f"Penalties are tuned by {first.folds}-fold cross-validation inside the training "
        f"rows. {BASELINE} is ridge regression for each task alone. nmse is the squared error over "
        "the variance of all test labels.",
    ]
    section = Section(context.output, summary.name, results, protocol, "Adding related tasks")
    if len(results.budgets(first.task)) > 1:
        figure = scores_by_budget(results, results.methods)
        section.add_figure("by-share", figure, "Mean nmse as each task gets more rows.")
    section.tables += _task_verdicts(summary, context, results)
    section.write()


def _task_verdicts(summary: LinearSummary, context: Context, results: Results) -> list[TextTable]:
    errors: defaultdict[tuple[str, float], list[np.ndarray]] = defaultdict(list)
    for job in summary.evaluations:
        for _, share, _, details in context.result(job).details:
            errors[job.method.name, share].append(details["task_errors"])
    yardstick, names = results.yardstick, context.result(summary.data).domain_names
    methods, counts, each = [m for m in results.methods if m != yardstick], [], []
    for share in results.budgets(results.tasks[0]):
        outcomes = [
            [
                judge(gains, results.margin, len(methods)).outcome
                for gains in np.subtract(errors[yardstick, share], errors[method, share]).T
            ]
            for method in methods
        ]
        for method, own in zip(methods, outcomes, strict=True):
            counts.append([f"{share:g}", method, *(str(own.count(word)) for word in OUTCOMES)])
        each += [
            [f"{share:g}", names[task], *row]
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
