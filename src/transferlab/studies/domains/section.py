"""A `domains` study's part of the report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from transferlab.report.published import published_table
from transferlab.report.results import Results
from transferlab.report.score_tables import gain_table
from transferlab.report.section import Section
from transferlab.report.tables import TextTable
from transferlab.storage import read_arrays, read_json
from transferlab.studies.domains import figures
from transferlab.studies.domains.published import PAPER_CROSSOVER, PUBLISHED
from transferlab.studies.domains.summary import DomainsSummary
from transferlab.studies.jobs import Context

# More lines than these would hide one another. The tables have every method.
DRAWN = ("target-only", "pooled", "weighted-pooled", "auto", "self-training")


def write_section(job: DomainsSummary, context: Context) -> None:
    data = {task.name: context.folders[task] for task in job.tasks}
    numeric = read_arrays(data[job.tasks[0].name] / "rows.npz")["labels"].dtype.kind == "f"
    results = job.results(context, list(data), "rmse" if numeric else "error", "ratio")
    details = {
        (fitted.data.name, fitted.method.name): read_json(context.folders[fitted] / "details.json")
        for fitted in job.evaluations
        if fitted.seed == job.seeds[0] and not any(fitted.shuffled)
    }
    section = Section(context.output, job.name, results, _protocol(job, data, results))
    section.tables += published_table(results, PUBLISHED) + _choices(details, results)
    section.distances = {
        measured.data.name: read_json(context.folders[measured] / "distance.json")
        for measured in sorted(job.distances, key=lambda measured: measured.data.name)
    }
    boosting = {
        task: {m: found for m in results.methods if (found := details[task, m].get("boosting"))}
        for task in results.tasks
    }
    if len(results.budgets(results.tasks[0])) > 1:
        _add_ratios(section, results, list(boosting[results.tasks[0]]))
    _add_corruption(section, results)
    if all(boosting.values()):
        _add_boosting(section, data, boosting)
    section.write()


def _add_ratios(section: Section, results: Results, boosted: list[str]) -> None:
    methods = [m for m in results.methods if len(results.methods) <= 6 or m in (*DRAWN, *boosted)]
    caption = (
        f"Mean {results.metric} as the target gets more labels. A dotted upright line is where the "
        f"TrAdaBoost paper has transfer stop helping, at {PAPER_CROSSOVER}"
        + ("; a solid one is where our boosting loses its lead." if boosted else ".")
    )
    section.add_figure("by-ratio", figures.scores_by_ratio(results, methods, boosted), caption)
    for method in boosted[:1]:
        courses = [f"{course(results, task, method)} on {task}" for task in results.tasks]
        section.findings.append(
            f"Against {results.baseline(method)}, the mean of {method} {'; '.join(courses)}."
        )


def course(results: Results, task: str, method: str) -> str:
    """How the method stands against the baseline as the labels grow."""
    if ratio := figures.crossover(results, task, method):
        return f"loses its lead near ratio {ratio:.2g}"
    gains = figures.mean_gains(results, task, method)
    ahead = [budget for budget in gains if gains[budget] > 0]
    if len(ahead) == len(gains):
        return "leads at every ratio"
    return f"leads from ratio {ahead[0]:g}" if ahead else "never leads"


def _add_corruption(section: Section, results: Results) -> None:
    metrics = set(results.scores.metric) - {results.metric}
    if not metrics:
        return
    section.add_figure(
        "by-corruption",
        figures.scores_by_corruption(results),
        f"Mean {results.metric} at the smallest ratio, as more source labels are shuffled.",
    )
    worst = max(metrics, key=lambda metric: float(metric.rpartition("_")[2]))
    damaged = replace(results, metric=worst)
    section.tables.append(gain_table(damaged))
    harmed = sorted({c.method for c in damaged.transfers if c.verdict.outcome == "hurts"})
    section.findings.append(
        f"With {worst.rpartition('_')[2]}% of the source's labels shuffled, harm is shown for "
        f"{', '.join(harmed) or 'no method'}."
    )


def _add_boosting(section: Section, data: Mapping[str, Path], boosting: figures.Boosting) -> None:
    section.add_figure(
        "weights-by-round",
        figures.weights_by_round(boosting),
        "The first repeat at the smallest ratio, round by round.",
    )
    trust = {}
    for task, records in boosting.items():
        method, record = next(iter(records.items()))
        names = read_json(data[task] / "row_names.json")
        if len(set(record["weights"])) > 1:
            trust[task] = [names[row] for row in record["rows"]], record["weights"]
        else:
            section.findings.append(
                f"In the first repeat on {task}, {method} trusts no source row more than another."
            )
    if trust:
        section.add_figure(
            "trusted-rows",
            figures.trusted_rows(trust),
            f"The source rows that {method} trusts most (blue) and least (orange) in that repeat.",
        )


def _choices(details: Mapping[tuple[str, str], Any], results: Results) -> list[TextTable]:
    rows = []
    for task, budget in results.cases():
        for method in results.methods:
            chosen = details[task, method].get("chosen", [])
            if counts := Counter(name for ratio, _, name in chosen if ratio == budget):
                listed = ", ".join(f"{name} ({count})" for name, count in counts.most_common())
                rows.append([task, f"{budget:g}", method, listed])
    columns = ["task", "ratio", "method", "chose (repeats of the first seed)"]
    return [TextTable("choices", "What was chosen", columns, rows, folded=True)] if rows else []


def _protocol(job: DomainsSummary, data: Mapping[str, Path], results: Results) -> list[str]:
    sizes = []
    for task in results.tasks:
        is_target = read_arrays(data[task] / "rows.npz")["is_target"]
        sizes.append(
            f"{task} has {(~is_target).sum():,} source and {is_target.sum():,} target rows"
        )
    drawn = job.evaluations[0].source_rows
    return [
        f"Data set {job.dataset}: {'; '.join(sizes)}.",
        *([f"Each repeat draws at most {drawn:,} of the source rows."] if drawn else []),
        f"Each repeat ({results.scores.repeat.nunique()} in all) labels ratio × (source rows) "
        "target rows at random, class by class, and tests on the other target rows, less any copy "
        "of a training row.",
        "All methods get the same splits. Vocabulary and scaling are fitted on the training rows; "
        "for a transductive method, on the unlabelled test rows too.",
    ]
