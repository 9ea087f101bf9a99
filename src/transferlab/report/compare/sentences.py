"""A comparison's data and findings in plain words."""

import numpy as np

from transferlab.comparison.curves import Curve
from transferlab.comparison.explaining import plain
from transferlab.comparison.findings import BackboneFindings, Findings, RankedBackbone, TestScore
from transferlab.comparison.leaks import Leak
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.preparation import Prepared
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.targets.target import Metric
from transferlab.datasets.user_files.names import listed
from transferlab.features.kinds import FEATURES


def about_data(prepared: Prepared, in_folds: int) -> list[str]:
    """`in_folds` is the number of source rows that cross-validation works with."""
    dataset, columns, unit = prepared.dataset, prepared.dataset.columns, prepared.dataset.unit
    names = dataset.target.class_names
    task = f"Classification into {len(names)} classes" if names else "Regression"
    label = f" of {dataset.target.name!r}" if columns else ""
    sizes = {
        "labelled target": len(dataset.labelled),
        "usable source": len(dataset.source),
        "unlabelled": len(dataset.to_predict),
    }
    *others, last = (f"{size:,} {kind} {unit}" for kind, size in sizes.items() if size)
    counted = " and ".join(filter(None, [", ".join(others), last]))
    lines = [f"{task}{label}, with {counted}."]
    if columns:
        kinds = {"text": columns.text, "categories": columns.categories, "numbers": columns.numbers}
        kinds |= {"vectors": list(columns.vectors), "dates": list(columns.dates)}
        used = [f"{kind} {listed(names, 30)}" for kind, names in kinds.items() if names]
        lines.append(f"Columns used: {'; '.join(used)}.")
        lines += [f"Left out: {out.column!r}, which is {out.reason}." for out in columns.left_out]
    if in_folds < len(dataset.source):
        lines.append(
            f"For speed the folds draw {in_folds:,} of the source {unit}; the final model gets all."
        )
    if backbone := prepared.backbone:
        revision = f" at revision {backbone.revision}" if backbone.revision else ""
        lines.append(f"Backbone: {backbone.name}{revision}.")
    embedded = min(one.usable[dataset.source].sum() for one in prepared.features.values())
    if embedded < len(dataset.source):
        lines.append(f"For speed {embedded:,} of the source rows are embedded; all are counted.")
    return lines


def about_leaks(leaks: list[Leak], metric: Metric) -> list[str]:
    if not leaks:
        return []
    others = listed((leak.column for leak in leaks[1:]), 5)
    return [
        f"The column {leaks[0].column!r} alone predicts the label almost perfectly "
        f"({metric.title} {amount(leaks[0].score, metric)})"
        + f", and so {'does' if len(leaks) == 2 else 'do'} {others}"
        * bool(others)
        + ". If that is known only once the label is, it is a leak and these scores will not hold: "
        "leave it out with --ignore."
    ]


def trivial_answer(scorer: Scorer) -> str:
    if names := scorer.target.class_names:
        return f"always answering {names[scorer.trivial.argmax()]!r}"
    decimals = 2 - int(np.floor(np.log10(scorer.labels.std())))
    return f"always answering {plain(round(scorer.trivial[0], decimals), 12)}"


def in_words(found: Findings, scorer: Scorer) -> list[str]:
    metric, trivial, lines = scorer.metric, trivial_answer(scorer), []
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
    loss = "the squared error" + " of the probabilities" * (found.task == "classification")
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


def about_ranking(prepared: Prepared, metric: Metric) -> tuple[BackboneFindings | None, list[str]]:
    if (ranking := prepared.ranking) is None:
        return None, []
    backbones, rows = (
        prepared.backbones,
        "the target" if len(prepared.dataset.labelled) else "the source",
    )
    every = [
        RankedBackbone(backbone.name, backbone.revision, logme, score)
        for backbone, logme, score in zip(backbones, ranking.logmes, ranking.scores, strict=True)
    ]
    ranked = sorted(every, key=lambda one: -one.logme)
    best = max(ranked, key=lambda one: round(metric.sign * one.cross_validated_score, 12))
    lines = [f"Backbones by LogME on {rows}, with a linear model's cross-validated {metric.title}:"]
    lines += [
        f"  {one.name}: LogME {one.logme:.3f}, {amount(one.cross_validated_score, metric)}"
        for one in ranked
    ]
    if best is ranked[0]:
        lines.append("The first is used, and cross-validation agrees.")
    else:
        is_clear = every.index(best) in ranking.clearly_better
        how = "clearly; to use it, give it alone" if is_clear else "but that could be chance"
        lines.append(f"The first is used. Cross-validation prefers {best.name}, {how}.")
    return BackboneFindings(ranked, best is ranked[0]), lines


def about_pretraining(outcome: Outcome) -> list[str]:
    """What a network adds is another question than what the source's rows add.

    Each figure is of the same method on other features.
    """
    scorer, metric, lines = outcome.scorer, outcome.scorer.metric, []
    methods = [outcome.methods[name] for name in outcome.predictions]
    alone = [one for one in methods if not one.options.uses_source]
    plain = [one for one in alone if FEATURES[one.features].vectors in (None, "pixels")]

    def change(names: list[str]) -> str:
        recipes = [outcome.methods[name].recipe for name in names]
        if not (others := [one for one in plain if one.recipe in recipes]):
            return ""
        scores = {one.name: scorer.score(outcome.predictions[one.name]) for one in alone}
        before = max(others, key=lambda one: metric.sign * scores[one.name])
        after = scores[names[recipes.index(before.recipe)]]
        return (
            f"takes {metric.title} from {amount(scores[before.name], metric)} on "
            f"{before.features} to {amount(after, metric)}, with the same method."
        )

    pretrained = [one.name for one in alone if FEATURES[one.features].is_pretrained]
    # For images with no source, this is the verdict itself.
    if (told := change(pretrained)) and {*pretrained} <= {*outcome.baselines}:
        lines.append(f"Apart from the source, the backbone {told}")
    if told := change([one.name for one in alone if one.features == "source"]):
        lines.append(f"A small network that was trained on the source {told}")
    return lines


def amount(value: float, metric: Metric) -> str:
    return f"{value:.1%}" if metric.is_share else plain(value)


def with_range(score: float, ends: list[float], metric: Metric) -> str:
    low, high = (amount(end, metric) for end in ends)
    return f"{amount(score, metric)} (95% interval {low} to {high})"
