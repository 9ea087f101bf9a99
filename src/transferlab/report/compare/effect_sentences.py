"""What the source, the related labels and the backbone add, in plain words."""

from transferlab.comparison.findings import Effect, Findings
from transferlab.comparison.outcome import Outcome
from transferlab.features.kinds import FEATURES
from transferlab.report.compare.sentences import Phrasing, amount

NAMES = "reading the classes' names"


def subject_of(found: Findings, outcome: Outcome) -> str:
    """Of the first verdict."""
    if outcome.main is outcome.related:
        return _related_subject(found)
    return "the source data" if found.source_rows else "the pretrained backbone"


def _related_subject(found: Findings) -> str:
    assert found.related
    names = found.related.labels
    return (
        f"learning {' and '.join(map(repr, names))} too"
        if len(names) < 3
        else "learning the other labels too"
    )


def about_effects(found: Findings, say: Phrasing, outcome: Outcome) -> list[list[str]]:
    """The sentences of each verdict, of which the first states it."""
    names = [_about_effect(found.names, found, NAMES, say)] if found.names else []
    if not found.compared:
        return names or [
            ["No transfer method could be compared, so there is no verdict; give a --source."]
        ]
    first = _about_effect(found, found, subject_of(found, outcome), say)
    if outcome.main is outcome.related:
        return [first, *names]
    if not (found.source_is_telling or found.source_is_used):
        first.insert(
            2, "By itself the source is not shown to predict your labels better than chance."
        )
    if not found.related:
        return [first, *names]
    return [first, _about_effect(found.related, found, _related_subject(found), say), *names]


def _about_effect(
    effect: Effect | Findings, found: Findings, subject: str, say: Phrasing
) -> list[str]:
    harm = f"methods that use {subject} do worse than those that do not"
    metric = say.metric
    lines = [
        {
            "helps": f"Transfer helps: {subject} improves the model.",
            "hurts": f"Transfer hurts: {harm}.",
            "equivalent": f"Transfer makes no difference that matters: {subject} adds little.",
            "inconclusive": f"It cannot be told yet whether {subject} helps.",
        }[effect.verdict]
    ]
    if not subject.startswith("the ") and effect.verdict != "inconclusive":
        does = {"helps": "helps", "hurts": "would hurt, so the model does without"}
        lines = [f"{subject[0].upper()}{subject[1:]} {does.get(effect.verdict, 'adds little')}."]
    if any(effect.loss_gain_interval):
        loss = "the squared error" + " of the probabilities" * (not metric.is_distance)
        sign, verb = (1, "falls") if effect.loss_gain >= 0 else (-1, "rises")
        low, high = sorted(sign * end for end in effect.loss_gain_interval)
        scores = effect.baseline_score, effect.baseline_score + metric.sign * effect.gain
        (before, after), title = (amount(one, metric) for one in scores), say.title.rstrip(",")
        moves = f"takes {title} from {before} to" if before != after else f"leaves {title} at"
        lines.append(
            f"On held-out labels, it {moves} {after}, and {loss} {verb} by "
            f"{abs(effect.loss_gain):.0%} (80% interval {low:z.0%} to {high:z.0%})."
        )
    # No label is worth having just to settle what the names add, or once the model needs no more.
    has_enough = found.rounds and found.rounds.more_labels_pay is False
    if effect.verdict == "inconclusive" and effect.is_solved:
        lines.append("The model is nearly perfect either way, so there is little to gain.")
    elif effect.verdict == "inconclusive" and found.validation.kind == "groups":
        lines.append(f"Labels for more values of {found.validation.column!r} would tell the most.")
    elif effect.more_labels and subject != NAMES and not has_enough:
        lines.append(
            f"About {effect.more_labels:,} more labels would settle it, if that change holds."
        )
    return lines


def about_sources(found: Findings) -> list[str]:
    does = {
        "helps": "helps",
        "hurts": "hurts",
        "equivalent": "adds little",
        "inconclusive": "is not shown to help",
    }
    return [
        f"  {one.name} by itself {does[one.verdict]}, and is {'used' if one.used else 'left out'}"
        + f": the squared error {'falls' if one.loss_gain >= 0 else 'rises'} by "
        f"{abs(one.loss_gain):.0%}" * (one.verdict in ("helps", "hurts")) + "."
        for one in found.sources * (len(found.sources) > 1)
    ]


def about_blend(found: Findings) -> str:
    what = f"a blend of {len(found.blend)} methods" if len(found.blend) > 1 else "one method"
    source = f", {'with' if found.source_is_used else 'without'} the source" * bool(
        found.source_rows
    )
    if found.related:
        source += f", {'with' if found.related.used else 'without'} the related labels"
    if found.names:
        source += f", {'with' if found.names.used else 'without'} the names"
    return f"Recommended: {what}{source}."


def about_pretraining(outcome: Outcome) -> list[str]:
    """What a network adds is another question than what the source's rows add.

    Each figure is of the same method on other features.
    """
    scorer, metric, lines = outcome.scorer, outcome.scorer.metric, []
    methods = [outcome.methods[name] for name in outcome.predictions]
    alone = [one for one in methods if not one.options.uses_source]
    plain = [one for one in alone if FEATURES[one.features].vectors in (None, "pixels")]

    def change(names: list[str]) -> str:
        settings = [outcome.methods[name].options for name in names]
        if not (others := [one for one in plain if one.options in settings]):
            return ""
        scores = {one.name: scorer.score(outcome.predictions[one.name]) for one in alone}
        before = max(others, key=lambda one: metric.sign * scores[one.name])
        after = scores[names[settings.index(before.options)]]
        return (
            f"takes {metric.title} from {amount(scores[before.name], metric)} on "
            f"{before.features} to {amount(after, metric)}, with the same method."
        )

    pretrained = [one.name for one in alone if FEATURES[one.features].is_pretrained]
    # For images with no source, this is the verdict itself.
    is_verdict = outcome.main is outcome.source and not {*pretrained} <= {*outcome.baselines}
    if (told := change(pretrained)) and not is_verdict:
        has_source = any(one.teacher == "source" for one in methods)
        lines.append(f"{'Apart from the source, the' if has_source else 'The'} backbone {told}")
    if told := change([one.name for one in alone if one.features == "source"]):
        lines.append(f"A small network that was trained on the source {told}")
    return lines
