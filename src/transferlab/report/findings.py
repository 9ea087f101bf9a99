"""The sentences about a study's results. Each is computed from them."""

from collections import Counter

from transferlab.report.digits import decimals_for, figure_text
from transferlab.report.results import Comparison, Results


def answers(results: Results) -> dict[str, str]:
    """Did transfer help, which method won, and where did it hurt? Or so of the reference."""
    cases, reference = list(results.cases()), results.reference
    wins = Counter(results.best(*case) or results.best(*case, True) for case in cases)
    winner = "; ".join(f"{name} ({count} of {len(cases)})" for name, count in wins.most_common(2))
    if not reference:
        hurts = harm(results, results.transfers)
        return {"helps": _transfer_helps(results), "winner": winner, "hurts": hurts}
    beaten = len(_helped(results.comparisons))
    helps = f"An inductive method is shown to beat {reference} in {beaten} of {len(cases)} cases."
    hurts = harm(results, results.comparisons, reference)
    return {"helps": helps, "winner": winner, "hurts": hurts}


def _helped(comparisons: list[Comparison]) -> set[tuple[str, float]]:
    better = [c for c in comparisons if c.verdict.outcome == "helps" and not c.transductive]
    return {(comparison.task, comparison.budget) for comparison in better}


def _transfer_helps(results: Results) -> str:
    cases, helped = len(list(results.cases())), len(_helped(results.transfers))
    inductive = [c for c in results.transfers if not c.transductive]
    if helped and helped == cases:
        return {1: "Yes.", 2: "Yes, in both cases."}.get(cases, f"Yes, in all {cases} cases.")
    if helped:
        return f"In {helped} of {cases} cases."
    if any(c.verdict.outcome == "inconclusive" for c in inductive):
        return f"Not shown: no transfer method is clearly better than {results.yardstick}."
    return "No." if inductive else "No inductive transfer method was compared."


def harm(results: Results, comparisons: list[Comparison], reference: str | None = None) -> str:
    """Falling short of a `reference` is no harm done by transfer, and is worded so."""
    if not (harms := [c for c in comparisons if c.verdict.outcome == "hurts"]):
        return f"None is shown to be worse than {reference}." if reference else "No harm was shown."
    worst = min(harms, key=lambda comparison: comparison.verdict.gain)
    counts = Counter(comparison.method for comparison in harms).most_common()
    named = ", ".join(f"{method} ({count})" for method, count in counts[:3])
    others = f" and {len(counts) - 3} more" if len(counts) > 3 else ""
    lead = f"Worse than {reference}: " if reference else ""
    return (
        f"{lead}{named}{others}. Worst: {worst.method} on {worst.task} at "
        f"{results.budget_label(worst.budget)}, by {figure_text(-worst.verdict.gain)}."
    )


def task_findings(results: Results) -> list[str]:
    """For each task at its smallest budget, the leading method and its verdict."""
    compared = {(c.task, c.budget, c.method): c for c in results.comparisons}
    sentences, yardstick = [], results.yardstick
    for task in results.tasks:
        for budget in results.budgets(task)[:1]:
            if yardstick not in results.scored_methods(task, budget):
                continue
            decimals = decimals_for([alone := results.mean(task, budget, yardstick)])
            parts = [f"{yardstick} has {results.metric_of(task)} {alone:.{decimals}f}"]
            for kind in ("inductive", "transductive"):
                best = results.best(task, budget, kind == "transductive")
                if best == yardstick:
                    parts[0] += f", the best of the {kind} methods run in full"
                elif best and (comparison := compared.get((task, budget, best))):
                    score, gain = comparison.score, _gain(comparison, yardstick, decimals)
                    parts.append(
                        f"the best {kind} method, {best}, has {score:.{decimals}f} ({gain})"
                    )
            sentences.append(f"On {task} at {results.budget_label(budget)}, {'; '.join(parts)}.")
    return sentences


def _gain(comparison: Comparison, yardstick: str, decimals: int) -> str:
    verdict, baseline = comparison.verdict, comparison.baseline
    gain, *ends = (f"{value:+.{decimals}f}" for value in (verdict.gain, *(verdict.interval or ())))
    over = "" if baseline == yardstick else f" over {baseline}"
    interval = f", interval {' to '.join(ends)}" if ends else ""
    return f"gain {gain}{over}{interval}: {verdict.outcome}"
