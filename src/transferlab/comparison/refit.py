"""Refitting the recommended blend on all rows, as a model that can be saved."""

from dataclasses import replace

import numpy as np

from transferlab.comparison.folds import Fold
from transferlab.comparison.material import Material
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.question import Question
from transferlab.comparison.scorer import Scorer
from transferlab.features.kinds import FEATURES
from transferlab.features.pretrained import Pretrained
from transferlab.model.blend import Blend, Member
from transferlab.model.inputs import ImageInputs, Likeness, SourceEncoder, TableInputs
from transferlab.model.model import Model
from transferlab.model.recipe import Fitted
from transferlab.progress import track

COVERAGE = 0.9


def refit(
    question: Question,
    material: Material,
    outcome: Outcome,
    encoder: SourceEncoder | None,
    white: float,
) -> Model:
    """`encoder` and `white` are for images: what was pretrained on the source, and their depth."""
    examples, mix, blend = material.examples, outcome.recommended, refit_blend(material, outcome)
    scorer, members = Scorer.of(examples, question.metric), blend.members
    kinds = [FEATURES[member.features] for member in members]
    needed = question.backbone if any(kind.is_pretrained for kind in kinds) else None
    backbone, likenesses = Pretrained.of(needed) if needed else None, []
    inputs: TableInputs | ImageInputs
    if question.layout:
        inputs = TableInputs(question.layout.columns.model_dump_json(), backbone)
    else:
        inputs = ImageInputs(backbone, encoder if FEATURES["source"] in kinds else None, white)
        likenesses = _likenesses(members[0].features, material, outcome, scorer)
    name = outcome.name_of(mix)
    model = Model(name, inputs, blend, examples.class_names, likenesses=likenesses)
    if examples.classes:
        return replace(model, preferences=scorer.preferences(mix.held_out))
    misses = np.abs(mix.held_out[..., 0] - scorer.labels)
    return replace(model, half_range=float(np.quantile(misses, COVERAGE)))


def refit_blend(material: Material, outcome: Outcome) -> Blend:
    examples, members, portable = material.examples, [], dict[int, Fitted]()
    for name, weight in track(list(outcome.recommended.weights.items()), "final fits"):
        candidate = outcome.candidates[name]
        fitted = material.benches[candidate.features].fit(candidate, Fold.of_everything(examples))
        source = fitted.source_model  # the bench keeps it, and so members go on sharing it
        source = source and portable.setdefault(id(source), source.portable())
        fitted = replace(fitted.portable(), source_model=source)
        members.append(Member(candidate.features, fitted, outcome.calibrations[name], weight))
    # A label that is never negative, such as a count or a price, is not predicted to be.
    is_amount = not examples.classes and examples.labels[examples.has_label].min() >= 0
    return Blend(members, 0.0 if is_amount else None)


def _likenesses(
    leading: str, material: Material, outcome: Outcome, scorer: Scorer
) -> list[Likeness]:
    """By the leading member's features; and by pixels, if they tell the classes apart as well."""
    kinds, best = {leading}, scorer.score(outcome.recommended.held_out)
    for name, answers in outcome.answers.items():
        as_good = scorer.metric.sign * (scorer.score(answers) - best) >= 0
        if as_good and outcome.candidates[name].features == "pixels":
            kinds.add("pixels")
    rows = material.examples.labelled
    return [
        Likeness.fit(vectors, material.benches[kind].counts.vectors[rows], scorer.labels)
        for kind in sorted(kinds)
        if (vectors := FEATURES[kind].vectors)
    ]
