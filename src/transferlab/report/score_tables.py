"""The tables of scores and of gains that every study has."""

from transferlab.evaluation.verdicts import Verdict
from transferlab.options import BASELINE
from transferlab.report.results import Results
from transferlab.report.tables import TextTable

MARKS = {"helps": " ▲", "hurts": " ▼", "equivalent": " ≈", "inconclusive": ""}
MOST_COLUMNS = 9
NOT_RUN = "not run"


def score_tables(results: Results) -> list[TextTable]:
    """One table if it fits across a page, else one for each task."""
    cases, metric = list(results.cases()), results.metric
    if len(cases) <= MOST_COLUMNS:
        columns = [results.case_label(*case) for case in cases]
        title = f"{metric} by {'task and ' * (len(results.tasks) > 1)}{results.budget_name}"
        return [_score_table(results, metric, title, cases, columns)]
    return [
        _score_table(
            results,
            f"{metric}-{task}",
            f"{task}: {results.metric_of(task)} by {results.budget_name}",
            [(task, budget) for budget in results.budgets(task)],
            [f"{budget:g}" for budget in results.budgets(task)],
        )
        for task in results.tasks
    ]


def _score_table(
    results: Results, name: str, title: str, cases: list[tuple[str, float]], columns: list[str]
) -> TextTable:
    marks = {(c.task, c.budget, c.method): MARKS[c.verdict.outcome] for c in results.comparisons}
    reasons = {
        (entry["task"], entry["budget"], entry["method"]): entry["reason"]
        for entry in results.declined
        if entry["metric"] == results.metric_of(entry["task"])
        and (entry["task"], entry["budget"]) in cases
    }

    def cell(task: str, budget: float, method: str) -> str:
        values = results.values(task, budget, method)
        if values is None:
            return "declined" if (task, budget, method) in reasons else NOT_RUN
        spread = f" ± {values.std():.3f}" if len(values) > 1 else ""
        return f"{values.mean():.3f}{spread}{marks.get((task, budget, method), '')}"

    rows = [
        [results.label(method), *(cell(task, budget, method) for task, budget in cases)]
        for method in results.ranked_methods()
    ]
    notes = [
        f"Mean ± standard deviation over repeats; {'higher' if results.sign > 0 else 'lower'} is "
        f"better. Against {BASELINE}: ▲ helps, ▼ hurts, ≈ equivalent, no mark inconclusive.",
        results.other_baselines,
        *dict.fromkeys(f"{method} declined: {why}." for (_, _, method), why in reasons.items()),
    ]
    if any(NOT_RUN in row for row in rows):
        notes.append("Not run: params.yaml limits the method to other tasks.")
    return TextTable(name, title, ["method", *columns], rows, " ".join(filter(None, notes)))


def verdict_cells(verdict: Verdict) -> list[str]:
    interval = [f"{end:+.4f}" for end in verdict.interval or ()] or ["one repeat"] * 2
    return [f"{verdict.gain:+.4f}", *interval, verdict.outcome]


def gain_table(results: Results) -> TextTable:
    rows = [
        [c.task, f"{c.budget:g}", results.label(c.method), *verdict_cells(c.verdict)]
        for c in results.comparisons
    ]
    return TextTable(
        f"gains-{results.metric}",
        f"Every gain in {results.metric} over {BASELINE}",
        ["task", results.budget_name, "method", "gain", "low", "high", "verdict"],
        rows,
        "Paired 95% intervals, widened for the number of methods. "
        f"Equivalent means within ±{results.margin:g}. {results.other_baselines}".strip(),
        folded=True,
    )
