"""The one sentence about a study that saves a model. It follows the verdict, not the folds."""

from collections.abc import Sequence

from transferlab.comparison.findings import Findings
from transferlab.comparison.shift import UnlabelledFindings
from transferlab.datasets.targets.target import Metric
from transferlab.report.compare.sentences import amount
from transferlab.report.digits import figure_text
from transferlab.report.headline import answer
from transferlab.report.plain_words import counted
from transferlab.report.published_summary import Answer, Headline, Judged


def with_labels(found: Findings, metric: Metric, harmful: Sequence[str]) -> Headline:
    """`harmful` are the methods that the folds show to do worse than their baselines."""
    low, high = found.loss_gain_interval
    members = f" of {len(found.blend)} methods" * (len(found.blend) > 1)
    expected = f"{members}, with an expected {metric.title} of {amount(found.score, metric)}"
    start = "the recommended model is " + "a " * bool(members)
    removed: Judged = {"gain": found.loss_gain, "interval": (low, high), "outcome": found.verdict}
    score, baseline = map(figure_text, (found.score, found.baseline_score))
    return {
        "question": "model",
        "helps": _helps(found),
        "method": answer(start, found.recommended, expected, "method"),
        "hurts": _hurts(found, harmful),
        "scope": counted(found.labelled_rows, "label"),
        "caveat": "",
        "error_removed": removed if found.compared else None,
        "scores": f"({found.recommended}): {found.metric} {score}, "
        f"without transfer {baseline}, {found.verdict}",
    }


def without_labels(found: UnlabelledFindings) -> Headline:
    return {
        "question": "model",
        "helps": answer("With no labels, whether adapting helps is ", "unknown", "", "unclear"),
        "method": answer("the model is ", found.recommended, "", "method"),
        "hurts": answer("whether it hurts is ", "unknown", " too", "unclear"),
        "scope": "no target labels",
        "caveat": "",
        "error_removed": None,
        "scores": f"({found.recommended}): {found.metric} unknown, "
        f"on the source {figure_text(found.source_score)}",
    }


def _helps(found: Findings) -> Answer:
    if not found.compared:
        return answer("Transfer ", "was not tested", "", "unclear", "not tested")
    subject = "The source data " if found.source_rows else "The pretrained network "
    return {
        "helps": answer(subject, "helps", "", "helps", "yes"),
        "hurts": answer(subject, "hurts", "", "hurts", "no, it hurts"),
        "equivalent": answer(subject, "adds nothing that matters", "", "unclear", "no"),
        "inconclusive": answer(subject, "is not yet shown to help", "", "unclear", "unclear"),
    }[found.verdict]


def _hurts(found: Findings, harmful: Sequence[str]) -> Answer:
    if harmful:
        count, verb = counted(len(harmful), "method"), "hurt" if harmful[1:] else "hurts"
        return answer("", f"{count} {verb}", f" ({', '.join(harmful)})", "hurts", count)
    if found.verdict == "hurts":
        point = "the transfer methods hurt"
        return answer("taken together, ", point, "", "hurts", "yes")
    return answer("", "no method is shown to hurt", "", "plain", "none found")
