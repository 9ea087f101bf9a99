"""The sentences about a study's results. Each is computed from them."""

from collections import Counter

from transferlab.report.results import BASELINE, Comparison, Results

# Other baselines: what they gain or lose says nothing about transfer.
WITHOUT_TRANSFER = {"plain-svm", "hausdorff"}


def answers(results: Results) -> dict[str, str]:
    """Did transfer help, which method won, and where did it hurt?"""
    cases = list(results.cases())
    transfers = [c for c in results.comparisons if c.method not in WITHOUT_TRANSFER]
    inductive = [c for c in transfers if not c.transductive]
    helped = {(c.task, c.budget) for c in inductive if c.verdict.outcome == "helps"}
    if helped:
        extent = "Yes, in all" if len(helped) == len(cases) else f"In {len(helped)} of"
        helps = "Yes." if len(cases) == 1 else f"{extent} {len(cases)} cases (task and budget)."
    elif any(c.verdict.outcome == "inconclusive" for c in inductive):
        helps = "Not shown: no method is clearly better than target-only."
    else:
        helps = "No." if inductive else "No inductive method was compared."
    wins = Counter(results.best(task, budget) for task, budget in cases)
    winner = "; ".join(f"{name} ({count} of {len(cases)})" for name, count in wins.most_common(2))
    return {"helps": helps, "winner": winner, "hurts": _harm(transfers, results.budget_name)}


def _harm(comparisons: list[Comparison], budget_name: str) -> str:
    harms = [c for c in comparisons if c.verdict.outcome == "hurts"]
    if not harms:
        return "No harm was shown."
    worst = min(harms, key=lambda comparison: comparison.verdict.gain)
    counts = Counter(comparison.method for comparison in harms).most_common()
    named = ", ".join(f"{method} ({count})" for method, count in counts[:3])
    others = f" and {len(counts) - 3} more" if len(counts) > 3 else ""
    return (
        f"{named}{others}. Worst: {worst.method} on {worst.task} at {budget_name} "
        f"{worst.budget:g}, by {-worst.verdict.gain:.3f}."
    )


def task_findings(results: Results) -> list[str]:
    """For each task at its smallest budget, the leading method and its verdict."""
    verdicts = {(c.task, c.budget, c.method): c.verdict for c in results.comparisons}
    sentences = []
    for task in results.tasks:
        for budget in results.budgets(task)[:1]:
            parts = [f"{BASELINE} has {results.metric} {results.mean(task, budget, BASELINE):.3f}"]
            for kind in ("inductive", "transductive"):
                best = results.best(task, budget, kind == "transductive")
                if best == BASELINE:
                    parts[0] += ", the best of the inductive methods run in full"
                elif best and (verdict := verdicts.get((task, budget, best))):
                    interval = (
                        "{:+.3f} to {:+.3f}, ".format(*verdict.interval) if verdict.interval else ""
                    )
                    score = results.mean(task, budget, best)
                    parts.append(
                        f"the best {kind} method, {best}, has {score:.3f} "
                        f"(gain {verdict.gain:+.3f}, {interval}{verdict.outcome})"
                    )
            sentences.append(f"On {task} at {results.budget_name} {budget:g}, {'; '.join(parts)}.")
    return sentences
