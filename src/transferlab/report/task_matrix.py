"""Which task helps which: every pair of tasks trained together, against each of them alone."""

from collections.abc import Iterator, Mapping
from itertools import permutations

from transferlab.options import BASELINE
from transferlab.report.results import Results
from transferlab.report.score_tables import MARKS
from transferlab.report.tables import TextTable


def task_matrices(
    by_task: Mapping[str, Results], pairs: Mapping[str, set[str]]
) -> Iterator[TextTable]:
    """One for each budget.

    Args:
        by_task: For each task, results whose only task and metric are those that score it.
        pairs: The two tasks of each method that trains just a pair.
    """
    methods = {frozenset(pair): method for method, pair in reversed(list(pairs.items()))}
    budgets = sorted({budget for own in by_task.values() for _, budget in own.cases()})
    for budget in budgets:
        trained = {}
        for helper, task in permutations(by_task, 2):
            method, own = methods.get(frozenset([helper, task])), by_task[task]
            if method and {method, BASELINE} <= {*own.scored_methods(own.tasks[0], budget)}:
                trained[helper, task] = method
        cells = {}
        for (helper, task), method in trained.items():
            own = by_task[task]
            verdict = own.compare(own.tasks[0], budget, method, BASELINE, len(trained))
            error = own.shortfall(own.tasks[0], budget, BASELINE)
            gain = f"{verdict.gain / error:+.1%}" if error else f"{verdict.gain:+.3f}"
            cells[helper, task] = gain + MARKS[verdict.outcome]
        if tasks := [task for task in by_task if any(task in pair for pair in cells)]:
            yield TextTable(
                f"which-helps-which-{budget:g}",
                f"Which task helps which, at share {budget:g}",
                ["learnt with", *tasks],
                [[helper, *(cells.get((helper, task), "") for task in tasks)] for helper in tasks],
                "The share of the column's error that goes when one network learns it with the "
                "row's task, and not alone. ▲ helps, ▼ hurts, ≈ equivalent, no mark inconclusive; "
                "intervals are widened for the number of cells. A blank pair was not trained.",
            )
