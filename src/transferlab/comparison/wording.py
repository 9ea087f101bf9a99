"""A comparison's data and findings in plain words."""

import numpy as np

from transferlab.comparison.curve import Curve
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.question import Question
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.verdict import Findings, TestScore
from transferlab.datasets.user_files.examples import Examples
from transferlab.datasets.user_files.names import listed
from transferlab.evaluation.metrics import Metric


def about_data(prepared: PreparedData, question: Question, in_folds: int) -> list[str]:
    """`in_folds` is the number of source rows that cross-validation works with."""
    examples, layout, unit = prepared.examples, question.layout, prepared.examples.unit
    task = f"Classification into {examples.classes} classes" if examples.classes else "Regression"
    label = f" of {layout.label!r}" if layout else ""
    sizes = {
        "labelled target": len(examples.labelled),
        "usable source": len(examples.source),
        "unlabelled": examples.new_count,
    }
    *others, last = (f"{size:,} {kind} {unit}" for kind, size in sizes.items() if size)
    counted = " and ".join(filter(None, [", ".join(others), last]))
    lines = [f"{task}{label}, with {counted}."]
    if layout:
        columns = layout.columns
        kinds = {"text": columns.text, "categories": columns.categories, "numbers": columns.numbers}
        kinds |= {"vectors": list(columns.vectors), "dates": list(columns.dates)}
        used = [f"{kind} {listed(names, 30)}" for kind, names in kinds.items() if names]
        lines.append(f"Columns used: {'; '.join(used)}.")
        lines += [f"Left out: {out.column!r}, which is {out.reason}." for out in columns.left_out]
    if in_folds < len(examples.source):
        lines.append(
            f"For speed the folds draw {in_folds:,} of the source {unit}; the final model gets all."
        )
    if backbone := prepared.backbone(question.backbones):
        revision = f" at revision {backbone.revision}" if backbone.revision else ""
        lines.append(f"Backbone: {backbone.name}{revision}.")
    embedded = min(fitter.usable[examples.source].sum() for fitter in prepared.fitters.values())
    if embedded < len(examples.source):
        lines.append(f"For speed {embedded:,} of the source rows are embedded; all are counted.")
    return lines


def about_fetching(question: Question) -> list[str]:
    missing = question.backbone_not_fetched
    return [f"{missing} could not be fetched, so text is only counted, not embedded."] * bool(
        missing
    )


def trivial_answer(scorer: Scorer, examples: Examples) -> str:
    if examples.classes:
        return f"always answering {examples.class_names[scorer.shares.argmax()]!r}"
    decimals = 2 - int(np.floor(np.log10(scorer.labels.std())))
    return f"always answering {plain(round(scorer.trivial(1)[0, 0], decimals), 12)}"


def in_words(found: Findings, scorer: Scorer, examples: Examples) -> list[str]:
    metric, trivial, lines = scorer.metric, trivial_answer(scorer, examples), []
    if not found.beats_trivial:
        lines.append(f"No model clearly beats {trivial}. More labels or other columns are needed.")
    parts = ", ".join(f"{name} {weight:.0%}" for name, weight in found.blend.items())
    lines.append(f"Recommended: {found.recommended}{f' ({parts})' * (len(found.blend) > 1)}.")
    lines.append(
        f"Expect {metric.title} of about {with_range(found.score, found.score_interval, metric)} "
        f"on new data; {trivial} gives {amount(found.trivial_score, metric)}."
    )
    lines += [about_test(found.test, metric, trivial)] if found.test else []
    return lines + about_transfer(found, metric)


def about_test(test: TestScore, metric: Metric, trivial: str) -> str:
    return (
        f"On {test.rows:,} test cases it has {with_range(test.score, test.interval, metric)}; "
        f"{trivial} has {amount(test.trivial_score, metric)}."
    )


def about_transfer(found: Findings, metric: Metric) -> list[str]:
    if not found.compared:
        return ["No transfer method could be compared, so there is no verdict; give a --source."]
    subject = "the source data" if found.source_rows else "the pretrained backbone"
    headline = {
        "helps": f"Transfer helps: {subject} improves the model.",
        "hurts": f"Transfer hurts: methods that use {subject} do worse than those that do not.",
        "equivalent": f"Transfer makes no difference that matters: {subject} adds nothing.",
        "inconclusive": f"It cannot be told yet whether {subject} helps.",
    }[found.verdict]
    loss = "the squared error" + " of the probabilities" * metric.for_classes
    sign, verb = (1, "falls") if found.loss_gain >= 0 else (-1, "rises")
    low, high = sorted(sign * end for end in found.loss_gain_interval)
    with_it = found.baseline_score + metric.sign * found.gain
    lines = [
        headline,
        f"With it, {metric.title} goes from {amount(found.baseline_score, metric)} to "
        f"{amount(with_it, metric)}, and {loss} {verb} by {abs(found.loss_gain):.0%} "
        f"(80% interval {low:z.0%} to {high:z.0%}).",
    ]
    if not found.source_is_telling:
        lines.append(
            "By itself the source predicts the target no better than chance, so it is not used."
        )
    if found.more_labels:
        lines.append(f"Label about {found.more_labels:,} more to settle it, if that change holds.")
    else:
        lines.append("No more labels are needed to settle that.")
    return lines


def about_more_labels(curve: Curve, metric: Metric) -> list[str]:
    if len(curve.labels) < 2:
        return []
    (fewer, more), (before, after) = curve.labels[-2:], curve.scores[-2:]
    outlook = (
        "More would likely help"
        if metric.sign * (after - before) > 0.02 * abs(before)
        else "More may add little"
    )
    return [
        f"Going from {fewer:,} to {more:,} labels took {curve.method} from "
        f"{amount(before, metric)} to {amount(after, metric)}. {outlook}."
    ]


def amount(value: float, metric: Metric) -> str:
    return f"{value:.1%}" if metric.is_share else plain(value)


def with_range(score: float, ends: list[float], metric: Metric) -> str:
    low, high = (amount(end, metric) for end in ends)
    return f"{amount(score, metric)} (95% interval {low} to {high})"


def plain(value: float, digits: int = 3) -> str:
    """With so many significant digits, and no exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")
