"""The answer to "does transfer help me?", as data and in plain words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.selection import further_labels, picked_loss
from transferlab.evaluation.splits import generator
from transferlab.options import BASELINE
from transferlab.report.results import Comparison, Results
from transferlab.studies.own.choice import Choice
from transferlab.studies.own.protocol import as_metric

VERDICT_FORMAT = 1
TEXT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"


def transfers(results: Results, choice: Choice) -> list[Comparison]:
    """The comparisons that the verdict is about."""
    return [c for c in results.comparisons if c.method in choice.transfer]


def verdict_of(results: Results, choice: Choice, examples: Examples) -> dict[str, Any]:
    """The verdict is the best transfer method's. All intervals hold at once, so picking is safe."""
    losses = np.array([choice.losses[name] for name in choice.candidates])
    draws = as_metric(
        picked_loss(losses, examples.groups[examples.labelled], generator("pick")), examples
    )
    name = choice.recommended["name"]
    own, corrected = float(as_metric(choice.losses[name].mean(), examples)), float(draws.mean())
    # The correction is for optimism, so it never improves the score.
    expected = own if len(losses) == 1 or results.sign * (corrected - own) > 0 else corrected
    found: dict[str, Any] = {
        "format": VERDICT_FORMAT,
        "verdict": "inconclusive",
        "recommended": name,
        "gain": 0.0,
        "interval": [0.0, 0.0],
        "compared": None,
        "more_labels": None,
        "task": "classification" if examples.classes else "regression",
        "metric": results.metric,
        "margin": results.margin,
        "score": expected,
        "cross_validated_score": own,
        "baseline_score": float(as_metric(choice.losses[BASELINE].mean(), examples)),
        "labelled_rows": len(examples.labelled),
        "source_rows": int((~examples.is_target).sum()),
        "source_is_telling": choice.source_is_telling,
        "notices": examples.notices,
    }
    rivals = transfers(results, choice)
    # A source that predicts nothing cannot be what helped, whatever luck the folds had.
    if not choice.source_is_telling:
        rivals = [rival for rival in rivals if rival.verdict.outcome != "helps"] or rivals
    if rivals:
        ranks = {"helps": 2, "inconclusive": 1, "equivalent": 1, "hurts": 0}
        best = max(rivals, key=lambda rival: (ranks[rival.verdict.outcome], rival.verdict.gain))
        verdict = best.verdict
        found |= {"verdict": verdict.outcome, "gain": verdict.gain, "compared": best.method}
        most = 1 if examples.classes else np.inf
        found["interval"] = np.clip(verdict.interval or [verdict.gain] * 2, -most, most).tolist()
        found["more_labels"] = further_labels(verdict, results.margin, len(examples.labelled))
    return found


def in_words(found: Mapping[str, Any], parameters: Mapping[str, Any]) -> list[str]:
    classifies = found["task"] == "classification"

    def amount(value: float) -> str:
        return f"{100 * value:+.1f}" if classifies else _three_digits(value, sign=True)

    def score(value: float) -> str:
        return (
            f"{value:.1%} accuracy" if classifies else f"an error (rmse) of {_three_digits(value)}"
        )

    subject = "the source data" if found["source_rows"] else "the pretrained backbone"
    unit = "points of accuracy" if classifies else "in rmse"
    lines = ["No transfer method could be compared, so there is no verdict; give a --source."]
    if found["compared"]:
        headline = {
            "helps": f"Transfer helps: {subject} improves the model.",
            "hurts": f"Transfer hurts: every method that uses {subject} does worse than none.",
            "equivalent": f"Transfer makes no difference that matters: {subject} adds nothing.",
            "inconclusive": f"It cannot be told yet whether {subject} helps.",
        }[found["verdict"]]
        low, high = map(amount, found["interval"])
        lines = [
            headline,
            f"The best transfer method, {found['compared']}, gains {amount(found['gain'])} {unit} "
            f"over {BASELINE} (95% interval {low} to {high}).",
        ]
    if found["more_labels"]:
        lines.append(
            f"About {found['more_labels']:,} more labels would settle it, if that gain holds."
        )
    if not found["source_is_telling"]:
        lines.append(
            "By itself the source predicts the target no better than chance, so it is not used."
        )
    beside = f"; {BASELINE} has {score(found['baseline_score'])}"
    lines.append(
        f"Recommended: {found['recommended']}, with {score(found['cross_validated_score'])} in "
        f"cross-validation{'' if found['recommended'] == BASELINE else beside}. Allowing for its "
        f"having been picked, expect about {score(found['score'])} on new data."
    )
    if parameters["layout"].get("columns", {}).get("text") and not parameters["backbone"]:
        lines.append(
            f"Text is read as TF-IDF. `--backbone {TEXT_BACKBONE}` is slower, and may do better."
        )
    return lines


def _three_digits(value: float, sign: bool = False) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-", sign=sign)
