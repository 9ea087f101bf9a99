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
    mix, scorer = outcome.recommended, Scorer.of(prepared.examples, question.metric)
    blend, name = refit_blend(prepared, outcome), outcome.name_of(mix)
    model = finished_model(question, prepared, name, blend, mix.held_out, scorer, white, encoder)
    best = scorer.score(mix.held_out)
    # Pixels also tell a strange image, if they tell the classes apart as well as the model does.
    if blend.members[0].features != "pixels" and any(
        outcome.candidates[name].features == "pixels"
        and scorer.metric.sign * (scorer.score(answers) - best) >= 0
        for name, answers in outcome.answers.items()
    ):
        return replace(model, checks=[*model.checks, *_likeness("pixels", prepared)])
    return model


def finished_model(
    question: Question,
    prepared: PreparedData,
    name: str,
    blend: Blend,
    held_out: np.ndarray,
    scorer: Scorer,
    white: float,
    encoder: SourceEncoder | None = None,
) -> Model:
    """A blend, with all that it takes to read new inputs and to say how sure it is of them."""
    kinds = [FEATURES[member.features] for member in blend.members]
    is_needed = any(kind.is_pretrained for kind in kinds)
    needed = prepared.backbone(question.backbones) if is_needed else None
    backbone = Pretrained.of(needed) if needed else None
    checks: Sequence[Likeness | KnownWords]
    inputs: TableInputs | ImageInputs
    if question.layout:
        inputs = TableInputs(prepared.examples.columns_json, backbone)
        checks = _known_words(prepared)
    else:
        inputs = ImageInputs(backbone, encoder if FEATURES["source"] in kinds else None, white)
        checks = _likeness(blend.members[0].features, prepared)
    model = Model(name, inputs, blend, prepared.examples.class_names, checks=checks)
    if scorer.classes:
        return replace(model, preferences=scorer.preferences(held_out))
    misses = np.abs(held_out[..., 0] - scorer.labels)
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


def _likeness(features: str, prepared: PreparedData) -> list[Likeness]:
    rows, kind = prepared.examples.scored, FEATURES[features].vectors
    vectors, labels = prepared.fitters[features].counts.vectors, prepared.examples.labels
    return [Likeness.fit(kind, vectors[rows], labels[rows])] if kind else []
