"""A `domains` study's part of the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from transferlab.errors import TransferlabError
from transferlab.evaluation.kept_predictions import ROW_NAMES_FILE
from transferlab.jobs import Context, Job
from transferlab.options import BASELINE
from transferlab.report.published import published_table
from transferlab.report.results import Results
from transferlab.report.score_tables import NOT_RUN, gain_table
from transferlab.report.section import Section
from transferlab.report.tables import TextTable
from transferlab.storage import read_arrays, read_json
from transferlab.studies.domains import figures
from transferlab.studies.domains.credit import add_credit, with_uncredited
from transferlab.studies.domains.details import DETAILS_FILE, Details
from transferlab.studies.domains.evaluate import EFFECTS_FILE
from transferlab.studies.domains.features import BACKBONE_FILE
from transferlab.studies.domains.no_labels import NoLabels
from transferlab.studies.domains.protocol import shuffled_metric
from transferlab.studies.domains.published import PAPER_CROSSOVER, PUBLISHED
from transferlab.studies.domains.summary import DomainsSummary

# More lines than these would hide one another. The tables have every method.
MOST_LINES = 7


def write_section(job: DomainsSummary, context: Context) -> None:
    data = {task.name: context.folders[task] for task in job.tasks}
    results, skipped = _results(job, context, data)
    options = {fitted.method.name: fitted.method.options for fitted in job.evaluations}
    results = with_uncredited(results, options)
    labelled, unlabelled = (
        _at(results, (results.scores.budget > 0) == has) for has in (True, False)
    )
    protocol = _protocol(job, data, results)
    section = Section(context.output, job.name, labelled or results, protocol, "Source data")
    if labelled:
        add_credit(section, labelled, options)
        _add_labelled(section, job, context, labelled)
    if unlabelled:
        methods = {fitted.method.name: fitted.method for fitted in job.evaluations}
        NoLabels(unlabelled, methods).add_to(section, job.dataset, is_all=not labelled)
    section.findings += skipped
    section.distances = {
        measured.data.name: read_json(context.folders[measured] / "distance.json")
        for measured in sorted(job.distances, key=lambda measured: measured.data.name)
    }
    section.write()


def _at(results: Results, chosen: pd.Series) -> Results | None:
    """Those with labelled target rows, or those without. They share no baseline.

    The reference holds where it ran.
    """
    scores = results.scores[chosen]
    if scores.empty:
        return None
    has_labels = scores.budget.iloc[0] > 0
    declined = [case for case in results.declined if (case["budget"] > 0) == has_labels]
    present = {*scores.method, *(case["method"] for case in declined)}
    return replace(
        results,
        scores=scores,
        declined=declined,
        tasks=[task for task in results.tasks if task in set(scores.task)],
        methods=[method for method in results.methods if method in present],
        baselines={name: base for name, base in results.baselines.items() if name in present},
        reference=results.reference if results.reference in present else None,
        uncredited=[name for name in results.uncredited if name in present],
    )


def _add_labelled(
    section: Section, job: DomainsSummary, context: Context, results: Results
) -> None:
    data = {task.name: context.folders[task] for task in job.tasks}
    details: dict[tuple[str, str], Details] = {
        (fitted.data.name, fitted.method.name): read_json(context.folders[fitted] / DETAILS_FILE)
        for fitted in job.evaluations
        if fitted.seed == job.seeds[0] and not any(fitted.shuffled)
    }
    section.tables += published_table(results, PUBLISHED) + _choices(details, results)
    section.tables += _group_means(job.task_groups, results)
    with_source = set(results.scores.method[results.scores.uses_source])
    takers = [method for method in results.methods if method in with_source]
    boosting = {
        task: {m: found for m in takers if (found := details[task, m]["boosting"])}
        for task in results.tasks
    }
    if any(len(results.budgets(task)) > 1 for task in results.tasks):
        _add_ratios(section, results, list(boosting[results.tasks[0]]))
    _add_corruption(section, results)
    if all(boosting.values()):
        _add_boosting(section, data, boosting)


def _results(
    job: DomainsSummary, context: Context, data: Mapping[str, Path]
) -> tuple[Results, list[str]]:
    """Of the tasks that met some budget, and a sentence for each budget that a task could not."""
    metrics = {
        task: "rmse" if read_arrays(folder / "rows.npz")["labels"].dtype.kind == "f" else "error"
        for task, folder in data.items()
    }
    (metric,) = set(metrics.values()) if len(set(metrics.values())) == 1 else ["loss"]
    budget_name = job.evaluations[0].budget_kind
    results = replace(job.results(context, list(data), metric, budget_name), task_metrics=metrics)
    effects = _unit_effects(job, context)
    results = replace(results, backbones=_backbones(job, context), unit_effects=effects)
    skipped = {
        (fitted.data.name, float(budget)): reason
        for fitted in job.evaluations
        for budget, reason in read_json(context.folders[fitted] / DETAILS_FILE)["skipped"].items()
    }
    sentences = [
        f"Task {task} is skipped at {results.budget_label(budget)}: {reason}."
        for (task, budget), reason in skipped.items()
    ]
    if results.scores.empty:
        raise TransferlabError(" ".join(["no method has a score.", *sentences]))
    return replace(results, tasks=list(filter(results.budgets, data))), sentences


def _unit_effects(
    job: DomainsSummary, context: Context
) -> dict[tuple[str, float, str, str], np.ndarray]:
    """Of the scores at a budget of 0, as `Results` takes them."""
    by_seed: dict[tuple[str, float, str, str], list[np.ndarray]] = {}
    for fitted in job.evaluations:
        if 0 in fitted.budgets:
            for metric, effects in read_arrays(context.folders[fitted] / EFFECTS_FILE).items():
                case = fitted.data.name, 0, fitted.method.name, metric
                by_seed.setdefault(case, []).append(effects)
    return {case: np.array(seeds) for case, seeds in by_seed.items()}


def _backbones(job: DomainsSummary, context: Context) -> dict[str, str]:
    """Each method's, if any has one."""
    names: dict[Job, str] = {}
    for features in job.features:
        if (file := context.folders[features] / BACKBONE_FILE).exists():
            names[features] = read_json(file)
    of_methods = {
        fitted.method.name: names.get(fitted.features, "none") for fitted in job.evaluations
    }
    return of_methods if names else {}


def _add_ratios(section: Section, results: Results, boosted: list[str]) -> None:
    task, budget = next(results.cases())
    best = sorted(
        results.methods, key=lambda m: np.nan_to_num(results.mean(task, budget, m), nan=np.inf)
    )
    drawn = list(dict.fromkeys([BASELINE, *boosted, *map(results.baseline, boosted), *best]))
    methods = [method for method in results.methods if method in drawn[:MOST_LINES]]
    caption = f"Mean {results.metric} as the target gets more labels."
    if any(figures.spans_paper_crossover(results, task) for task in results.tasks):
        caption += (
            " A dotted upright line is where the TrAdaBoost paper has transfer stop helping, at "
            f"{PAPER_CROSSOVER}."
        )
    marked = [method for method in boosted if method in methods]
    if any(figures.crossover(results, task, m) for task in results.tasks for m in marked):
        caption += " A solid upright line is where the boosted method of its colour loses its lead."
    figure = figures.scores_by_ratio(results, methods, marked)
    section.add_figure(f"by-{results.budget_name.replace(' ', '-')}", figure, caption)
    for method in [name for name in boosted if name != results.reference][:1]:
        courses = [f"{course(results, task, method)} on {task}" for task in results.tasks]
        section.findings.append(
            f"Against {results.baseline(method)}, the mean of {method} {'; '.join(courses)}."
        )


def course(results: Results, task: str, method: str) -> str:
    """How the method stands against the baseline as the labels grow."""
    if ratio := figures.crossover(results, task, method):
        return f"loses its lead near {results.budget_label(float(f'{ratio:.2g}'))}"
    gains = figures.mean_gains(results, task, method)
    ahead = [budget for budget in gains if gains[budget] > 0]
    if len(ahead) == len(gains):
        return "leads at every budget"
    return f"leads from {results.budget_label(ahead[0])}" if ahead else "never leads"


def _add_corruption(section: Section, results: Results) -> None:
    shares = set(figures.shuffled_shares(results)) - {0}
    if not shares:
        return
    section.add_figure(
        "by-corruption",
        figures.scores_by_corruption(results),
        f"Mean {results.metric} at the smallest budget, as more source labels are shuffled.",
    )
    worst = max(shares)
    damaged = results.variant(lambda metric: shuffled_metric(metric, worst))
    section.tables.append(gain_table(damaged))
    harmed = sorted({c.method for c in damaged.transfers if c.verdict.outcome == "hurts"})
    section.findings.append(
        f"With {100 * worst:g}% of the source's labels shuffled, harm is shown for "
        f"{', '.join(harmed) or 'no method'}."
    )


def _add_boosting(section: Section, data: Mapping[str, Path], boosting: figures.Boosting) -> None:
    section.add_figure(
        "weights-by-round",
        figures.weights_by_round(boosting),
        "The first repeat at the smallest budget, round by round.",
    )
    trust = {}
    for task, records in boosting.items():
        method, record = next(iter(records.items()))
        names = read_json(data[task] / ROW_NAMES_FILE)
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


def _group_means(groups: Mapping[str, Sequence[str]], results: Results) -> list[TextTable]:
    yardstick = results.yardstick
    columns = {
        f"{group}, {budget:g}": [
            case for case in results.cases() if case[0] in tasks and case[1] == budget
        ]
        for group, tasks in groups.items()
        for budget in sorted({budget for _, budget in results.cases()})
    }

    def cell(method: str, cases: list[tuple[str, float]]) -> str:
        ratios = [results.mean(*case, method) / results.mean(*case, yardstick) for case in cases]
        mean = np.prod(ratios) ** (1 / len(ratios)) if ratios else np.nan
        return f"{mean:.3f}" if np.isfinite(mean) else NOT_RUN

    rows = [[m, *(cell(m, cases) for cases in columns.values())] for m in results.ranked_methods()]
    best = []
    for column in range(1, len(columns) + 1):
        scored = {n: float(row[column]) for n, row in enumerate(rows) if row[column] != NOT_RUN}
        best += [(n, column) for n in scored if scored[n] == min(scored.values())]
    note = (
        f"Each task's {results.metric} ÷ that of {yardstick}, as the geometric mean over tasks. "
        "Bold: the best."
    )
    title = f"By group of tasks, and {results.budget_name}"
    table = TextTable("groups", title, ["method", *columns], rows, note, best=best)
    return [table] if groups else []


def _choices(details: Mapping[tuple[str, str], Details], results: Results) -> list[TextTable]:
    rows = []
    for task, budget in results.cases():
        for method in results.methods:
            chosen = details[task, method]["chosen"]
            if counts := Counter(name for ratio, name in chosen if ratio == budget):
                listed = ", ".join(f"{name} ({count})" for name, count in counts.most_common())
                rows.append([task, f"{budget:g}", method, listed])
    columns = ["task", results.budget_name, "method", "chose (repeats of the first seed)"]
    return [TextTable("choices", "What was chosen", columns, rows, folded=True)] if rows else []


def _protocol(job: DomainsSummary, data: Mapping[str, Path], results: Results) -> list[str]:
    sizes, notes, grouped = [], [], []
    for task in results.tasks:
        rows = read_arrays(data[task] / "rows.npz")
        sources, targets = np.bincount(rows["is_target"])
        sizes.append(f"{task} has {sources:,} source and {targets:,} target rows")
        named = f"{task}: " if len(data) > 1 else ""
        notes += [named + note for note in read_json(data[task] / "notes.json")]
        grouped += [task] if rows["test_on_other_groups"] else []
    if grouped:
        notes.append(
            f"In {', '.join(grouped)}, the labelled rows come from a random half of the groups, "
            "and the test rows are those of the other half."
        )
    drawn, budgets = job.evaluations[0].source_rows, set(results.scores.budget)
    repeats = results.scores.repeat.nunique()
    how_many = {
        "ratio": "ratio × (source rows) target rows at random, class by class",
        "labels": "the given number of target rows at random, class by class",
        "labels a class": "the given number of each class's target rows, at random",
    }
    with_labels = (
        f"Each repeat ({repeats} in all) labels {how_many[results.budget_name]}, and tests on the "
        "other target rows, less any copy of a training row."
    )
    without = (
        "At a budget of 0, each method is fitted once a seed and tested on every target row that "
        "is no copy of a source row. Gains are paired by test row, with related rows as one, and "
        "further seeds only add their variance. The intervals do not allow for another source."
    )
    return [
        f"Data set {job.dataset}: {'; '.join(sizes)}.",
        *notes,
        *([f"Each repeat draws at most {drawn:,} of the source rows."] if drawn else []),
        *([with_labels] if any(budgets) else []),
        *([without] if 0 in budgets else []),
        "All methods get the same splits. Vocabulary and scaling are fitted on the training rows; "
        "for a transductive method that has target labels, on the unlabelled test rows too.",
    ]
