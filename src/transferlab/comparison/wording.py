"""A comparison's data and findings in plain words."""

import numpy as np

from transferlab.comparison.curve import Curve
from transferlab.comparison.folds import Folding
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.verdict import Findings
from transferlab.datasets.user_files.examples import Examples
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.names import listed
from transferlab.evaluation.metrics import Metric
from transferlab.features.backbones.settings import Backbone
from transferlab.features.kinds import FEATURES


def about_data(
    prepared: PreparedData, layout: Layout | None, backbone: Backbone | None, folding: Folding
) -> list[str]:
    examples, unit = prepared.examples, "rows" if layout else "images"
    task = f"Classification into {examples.classes} classes" if examples.classes else "Regression"
    label = f" of {layout.label!r}" if layout else ""
    source = f" and {len(examples.source):,} usable source {unit}" if len(examples.source) else ""
    lines = [f"{task}{label}, with {len(examples.labelled):,} labelled target {unit}{source}."]
    if layout:
        columns = layout.columns
        kinds = {"text": columns.text, "categories": columns.categories, "numbers": columns.numbers}
        kinds |= {"vectors": list(columns.vectors), "dates": list(columns.dates)}
        used = [f"{kind} {listed(names, 30)}" for kind, names in kinds.items() if names]
        lines.append(f"Columns used: {'; '.join(used)}.")
        lines += [f"Left out: {out.column!r}, which is {out.reason}." for out in columns.left_out]
    if (count := folding.source_rows(examples)) < len(examples.source):
        lines.append(
            f"For speed each fold draws {count:,} of the source {unit}; the final model gets all."
        )
    if backbone:
        revision = f" at revision {backbone.revision}" if backbone.revision else ""
        lines.append(f"Backbone: {backbone.name}{revision}.")
    embedded = min(fitter.usable[examples.source].sum() for fitter in prepared.fitters.values())
    if embedded < len(examples.source):
        lines.append(f"For speed {embedded:,} of the source rows are embedded; all are counted.")
    return lines


def in_words(found: Findings, outcome: Outcome, scorer: Scorer, examples: Examples) -> list[str]:
    metric, lines = scorer.metric, []
    if examples.classes:
        trivial = f"always answering {examples.class_names[scorer.shares.argmax()]!r}"
    else:
        decimals = 2 - int(np.floor(np.log10(scorer.labels.std())))
        trivial = f"always answering {plain(round(scorer.trivial(1)[0, 0], decimals), 12)}"
    if not found.beats_trivial:
        lines.append(f"No model clearly beats {trivial}. More labels or other columns are needed.")
    parts = ", ".join(f"{name} {weight:.0%}" for name, weight in found.blend.items())
    lines.append(f"Recommended: {found.recommended}{f' ({parts})' * (len(found.blend) > 1)}.")
    lines.append(
        f"Expect {metric.title} of about {_with_range(found.score, found.score_interval, metric)} "
        f"on new data; {trivial} gives {amount(found.trivial_score, metric)}."
    )
    if test := found.test:
        lines.append(
            f"On {test.rows:,} test cases it has {_with_range(test.score, test.interval, metric)}; "
            f"{trivial} has {amount(test.trivial_score, metric)}."
        )
    return lines + about_transfer(found, metric) + _about_backbone(outcome, scorer)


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


def _about_backbone(outcome: Outcome, scorer: Scorer) -> list[str]:
    """What pretraining adds is another question than what the source adds."""
    best: dict[bool, float] = {}
    for name in filter(outcome.is_baseline, outcome.answers):
        score, sign = scorer.score(outcome.answers[name]), scorer.metric.sign
        pretrained = FEATURES[outcome.candidates[name].features].is_pretrained
        best[pretrained] = sign * max(sign * score, sign * best.get(pretrained, score))
    if len(best) < 2:
        return []
    without, with_it = (amount(best[pretrained], scorer.metric) for pretrained in (False, True))
    return [f"On the target alone, the backbone takes the best method from {without} to {with_it}."]


def amount(value: float, metric: Metric) -> str:
    return f"{value:.1%}" if metric.is_share else plain(value)


def _with_range(score: float, ends: list[float], metric: Metric) -> str:
    low, high = (amount(end, metric) for end in ends)
    return f"{amount(score, metric)} (95% interval {low} to {high})"


def plain(value: float, digits: int = 3) -> str:
    """With so many significant digits, and no exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")
