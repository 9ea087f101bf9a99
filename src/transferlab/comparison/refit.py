"""Refitting the recommended blend on all rows, as a model that can be saved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from transferlab.comparison.folds import Fold
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.question import Question
from transferlab.comparison.scorer import Scorer
from transferlab.features.kinds import FEATURES
from transferlab.features.pretrained import Pretrained
from transferlab.features.words import Words
from transferlab.model.blend import Blend, Member
from transferlab.model.inputs import ImageInputs, KnownWords, Likeness, SourceEncoder, TableInputs
from transferlab.model.model import Model
from transferlab.model.recipe import Fitted
from transferlab.progress import track

COVERAGE = 0.9


def refit(
    question: Question,
    prepared: PreparedData,
    outcome: Outcome,
    encoder: SourceEncoder | None,
    white: float,
) -> Model:
    """`encoder` and `white` are for images: what was pretrained on the source, and their depth."""
    examples, mix, blend = prepared.examples, outcome.recommended, refit_blend(prepared, outcome)
    scorer, members = Scorer.of(examples, question.metric), blend.members
    kinds = [FEATURES[member.features] for member in members]
    needed = question.backbone if any(kind.is_pretrained for kind in kinds) else None
    backbone = Pretrained.of(needed) if needed else None
    checks: Sequence[Likeness | KnownWords]
    inputs: TableInputs | ImageInputs
    if question.layout:
        inputs = TableInputs(question.layout.columns.model_dump_json(), backbone)
        checks = _known_words(prepared)
    else:
        inputs = ImageInputs(backbone, encoder if FEATURES["source"] in kinds else None, white)
        checks = _likenesses(members[0].features, prepared, outcome, scorer)
    name = outcome.name_of(mix)
    model = Model(name, inputs, blend, examples.class_names, checks=checks)
    if examples.classes:
        return replace(model, preferences=scorer.preferences(mix.held_out))
    misses = np.abs(mix.held_out[..., 0] - scorer.labels)
    return replace(model, half_range=float(np.quantile(misses, COVERAGE)))


def refit_blend(prepared: PreparedData, outcome: Outcome) -> Blend:
    examples, members, portable = prepared.examples, [], dict[int, Fitted]()
    for name, weight in track(list(outcome.recommended.weights.items()), "final fits"):
        candidate = outcome.candidates[name]
        fitted = prepared.fitters[candidate.features].fit(candidate, Fold.of_everything(examples))
        source = fitted.source_model  # the fitter keeps it, and so members go on sharing it
        source = source and portable.setdefault(id(source), source.portable())
        fitted = replace(fitted.portable(), source_model=source)
        members.append(Member(candidate.features, fitted, outcome.calibrations[name], weight))
    return Blend(members, outcome.recommended.least)


def _known_words(prepared: PreparedData) -> list[KnownWords]:
    if not (fitter := prepared.fitters.get("words")):
        return []
    counts = fitter.counts.words[prepared.examples.has_label]
    names = Words.fit(counts, fitter.counts.word_names).portable().names
    return [KnownWords(names)] if names else []


def _likenesses(
    leading: str, prepared: PreparedData, outcome: Outcome, scorer: Scorer
) -> list[Likeness]:
    """By the leading member's features; and by pixels, if they tell the classes apart as well."""
    kinds, best = {leading}, scorer.score(outcome.recommended.held_out)
    for name, answers in outcome.answers.items():
        as_good = scorer.metric.sign * (scorer.score(answers) - best) >= 0
        if as_good and outcome.candidates[name].features == "pixels":
            kinds.add("pixels")
    rows = prepared.examples.labelled
    return [
        Likeness.fit(vectors, prepared.fitters[kind].counts.vectors[rows], scorer.labels)
        for kind in sorted(kinds)
        if (vectors := FEATURES[kind].vectors)
    ]
