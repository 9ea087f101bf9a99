"""The main scores of all studies as one metric, for `dvc exp show`.

Its table hides every metric but the first once a folder has about a thousand metrics and
parameters, and shows some thirty before that. So this is one text, and comes first in dvc.yaml.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from transferlab.evaluation.verdicts import sign_of
from transferlab.options import BASELINE
from transferlab.report.digits import decimals_for, figure_text
from transferlab.report.published_summary import PublishedSummary
from transferlab.storage import read_json, write_json

# These are in each task's own unit, so a mean over tasks would say nothing.
METRICS_WITH_UNITS = ("rmse", "loss")


def write_main_scores(reports: Path, studies: Sequence[str]) -> None:
    folders = [reports / study for study in studies]
    lines = [(_of_model if (f / "verdict.json").exists() else _line)(f) for f in folders]
    write_json(reports / "main-scores.json", {"main scores": "\n".join(lines)})


def _of_model(folder: Path) -> str:
    """For a study that saves a model: what `compare` says of that one."""
    found = read_json(folder / "verdict.json")
    start = f"{folder.name} ({found['recommended']}): {found['metric']}"
    if found["score"] is None:
        return f"{start} unknown, on the source {figure_text(found['source_score'])}"
    score, baseline = (figure_text(found[key]) for key in ("score", "baseline_score"))
    return f"{start} {score}, without transfer {baseline}, {found['verdict']}"


def _line(folder: Path) -> str:
    """The best method and the baseline at the smallest budget, as their means over the tasks."""
    summary: PublishedSummary = read_json(folder / "summary.json")
    metric, (budget, by_task) = summary["metric"], _smallest_budget(folder)
    tasks = list(by_task)[: 1 if metric in METRICS_WITH_UNITS else None]
    means = {
        method: fmean(by_task[task][method] for task in tasks)
        for method in by_task[tasks[0]]
        if all(method in by_task[task] for task in tasks)
    }
    ranked = sorted(means, key=lambda method: -sign_of(metric) * means[method])
    gains = [gain for gain in summary["gains"] if f"{gain['budget']:g}" == budget]
    transductive = {gain["method"] for gain in gains if gain["transductive"]}
    baseline = (
        next((g.get("baseline") for g in gains if g["method"] in ranked[:1]), None) or BASELINE
    )
    decimals = decimals_for(means.values())
    scores = [
        f"{method}{' (transductive)' * (method in transductive)} {means[method]:.{decimals}f}"
        for method in dict.fromkeys([*ranked[:1], baseline])
        if method in means
    ]
    where = tasks[0] if len(tasks) == 1 else f"{len(tasks)} tasks"
    case = f"{where}, {summary['budget_name']} {budget}"
    return f"{summary['study']} ({case}): {metric} {', '.join(scores)}"


def _smallest_budget(folder: Path) -> tuple[str, dict[str, dict[str, float]]]:
    """With each task's and method's mean there."""
    found: dict[str, dict[str, dict[str, float]]] = {}
    for line in (folder / "means.csv").read_text(encoding="utf-8").splitlines()[1:]:
        case, _, mean = line.rpartition(",")
        task, budget, method = case.rsplit(" ", 2)
        found.setdefault(budget, {}).setdefault(task, {})[method] = float(mean)
    return min(found.items(), key=lambda entry: float(entry[0]))
