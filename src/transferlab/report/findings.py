"""The sentences about a study's results. Each is computed from them."""

from collections import Counter

from transferlab.options import BASELINE
from transferlab.report.results import Comparison, Results


def answers(results: Results) -> dict[str, str]:
    """Did transfer help, which method won, and where did it hurt?"""
    cases = list(results.cases())
    inductive = [c for c in results.transfers if not c.transductive]
    helped = {(c.task, c.budget) for c in inductive if c.verdict.outcome == "helps"}
    if helped and len(helped) == len(cases):
        helps = {1: "Yes.", 2: "Yes, in both cases."}.get(
            len(cases), f"Yes, in all {len(cases)} cases."
        )
    elif helped:
        helps = f"In {len(helped)} of {len(cases)} cases."
    elif any(c.verdict.outcome == "inconclusive" for c in inductive):
        helps = "Not shown: no transfer method is clearly better than target-only."
    else:
        helps = "No." if inductive else "No inductive transfer method was compared."
    wins = Counter(results.best(task, budget) for task, budget in cases)
    winner = "; ".join(f"{name} ({count} of {len(cases)})" for name, count in wins.most_common(2))
    return {"helps": helps, "winner": winner, "hurts": harm(results, results.transfers)}


def harm(results: Results, transfers: list[Comparison]) -> str:
    harms = [c for c in transfers if c.verdict.outcome == "hurts"]
    if not harms:
        return "No harm was shown."
    worst = min(harms, key=lambda comparison: comparison.verdict.gain)
    counts = Counter(comparison.method for comparison in harms).most_common()
    named = ", ".join(f"{method} ({count})" for method, count in counts[:3])
    others = f" and {len(counts) - 3} more" if len(counts) > 3 else ""
    return (
        f"{named}{others}. Worst: {worst.method} on {worst.task} at "
        f"{results.budget_label(worst.budget)}, by {-worst.verdict.gain:.3f}."
    )


def task_findings(results: Results) -> list[str]:
    """For each task at its smallest budget, the leading method and its verdict."""
    compared = {(c.task, c.budget, c.method): c for c in results.comparisons}
    sentences = []
    for task in results.tasks:
        for budget in results.budgets(task)[:1]:
            alone = results.mean(task, budget, BASELINE)
            parts = [f"{BASELINE} has {results.metric_of(task)} {alone:.3f}"]
            for kind in ("inductive", "transductive"):
                best = results.best(task, budget, kind == "transductive")
                if best == BASELINE:
                    parts[0] += ", the best of the inductive methods run in full"
                elif best and (comparison := compared.get((task, budget, best))):
                    score = results.mean(task, budget, best)
                    parts.append(
                        f"the best {kind} method, {best}, has {score:.3f} ({_gain(comparison)})"
                    )
            sentences.append(f"On {task} at {results.budget_label(budget)}, {'; '.join(parts)}.")
    return sentences


def _gain(comparison: Comparison) -> str:
    verdict, baseline = comparison.verdict, comparison.baseline
    over = "" if baseline == BASELINE else f" over {baseline}"
    interval = ", interval {:+.3f} to {:+.3f}".format(*verdict.interval) if verdict.interval else ""
    return f"gain {verdict.gain:+.3f}{over}{interval}: {verdict.outcome}"
