"""Refitting the recommended blend on all rows, as a model that can be saved."""

from dataclasses import replace

import numpy as np

from transferlab.comparison.expectation import Expectation
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.preparation import Preparation, Prepared, PreparedJob
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.targets.target import Target
from transferlab.datasets.user_files.layout import Columns
from transferlab.features.kinds import FEATURES, OF_IMAGE_BACKBONE, PATCH_POOLINGS
from transferlab.features.pretrained import Pretrained
from transferlab.features.words import TfIdfEncoder
from transferlab.jobs import Context, Job
from transferlab.methods.fewshot.trained import TrainedEncoder
from transferlab.model.blend import Blend, Member
from transferlab.model.detectors import (
    Detector,
    MissingImageDetector,
    PrototypeDetector,
    VocabularyDetector,
)
from transferlab.model.extrapolation import Interpolation
from transferlab.model.model import Model
from transferlab.model.readers import IMAGES_ALONE, Reader
from transferlab.model.recipe import Fitted
from transferlab.model.unvaried import Unvaried
from transferlab.progress import track


class Refit(PreparedJob[Model]):
    outcome: Job[Outcome]
    pretrained: Job[tuple[TrainedEncoder, np.ndarray]] | None

    group: str | None
    interpolating: tuple[Preparation, Job[Outcome]] | None
    """The same on random folds, if new rows may also lie among the labelled ones."""

    def run(self, context: Context) -> Model:
        prepared, outcome = self.preparation.read(context), context.result(self.outcome)
        fits, stack, scorer = _Fits(), outcome.recommended, outcome.scorer
        encoder = context.result(self.pretrained)[0] if self.pretrained else None
        blend, expected, near = fits.blend(prepared, outcome), outcome.expected, None
        if self.interpolating:
            other = context.result(self.interpolating[1])
            near = _interpolation(
                fits.blend(self.interpolating[0].read(context), other),
                expected,
                other.expected,
                prepared.dataset,
                self.group,
            )
        model = finished_model(
            prepared, outcome.name_of(stack), blend, expected.target, encoder, near
        )
        model, best = replace(model, horizon=expected.horizon), scorer.score(stack.held_out)
        # Pixels also tell a strange image, if they tell classes apart as well as the model does.
        if blend.members[0].features != "pixels" and any(
            outcome.methods[name].features == "pixels"
            and scorer.metric.sign * (scorer.score(predictions) - best) >= 0
            for name, predictions in outcome.predictions.items()
        ):
            return replace(model, detectors=[*model.detectors, *_prototypes("pixels", prepared)])
        return model


class _Fits:
    """Members share what they can, which is then saved and run only once."""

    def __init__(self) -> None:
        self._fitted: dict[tuple[int, str], Fitted] = {}
        self._source_models: dict[int, Fitted] = {}

    def blend(self, prepared: Prepared, outcome: Outcome) -> Blend:
        members, weights = [], dict(outcome.recommended.weights)
        if (unvaried := Unvaried.of(prepared.dataset)) and not outcome.uses("source"):
            weights |= dict.fromkeys(outcome.best_with_source, 0.0)
        for name, weight in track(list(weights.items()), "final fits"):
            method = outcome.methods[name]
            if (key := (id(prepared.features[method.features]), name)) not in self._fitted:
                fitted = prepared.fit(method)
                source = fitted.source_model
                source = source and self._source_models.setdefault(id(source), source.portable())
                fitted = replace(fitted.portable(), source_model=source)
                self._fitted[key] = _expecting_later(fitted, prepared.dataset)
            parts = self._fitted[key], outcome.calibrations[name], weight
            members.append(Member(method.features, *parts, method.teacher == "source"))
        return Blend(members, unvaried)


def _expecting_later(fitted: Fitted, dataset: Dataset) -> Fitted:
    """A new value is not unfamiliar in a column that merely follows the time, such as the month."""
    if dataset.times is None or not (dataset.columns and dataset.columns.clock):
        return fitted
    rows = np.flatnonzero(dataset.has_label & np.isfinite(dataset.times))
    table = dataset.table.rows(
        rows[np.argsort(dataset.times[rows], kind="stable")][:: 1 + len(rows) // 5000]
    )
    steps, featuriser = np.diff(table.numbers, axis=0), fitted.featuriser
    follows = ~(steps < 0).any(axis=0) | (
        np.array(table.number_names) == dataset.columns.clock.column
    )
    numbers = replace(
        featuriser.numbers, ranges=np.where(follows, np.nan, featuriser.numbers.ranges)
    )
    recurs = [
        np.count_nonzero(np.diff(codes)) >= len(np.unique(codes)) for codes in table.categories.T
    ]
    levels = replace(featuriser.levels, closed=featuriser.levels.closed & np.array(recurs, bool))
    return replace(fitted, featuriser=replace(featuriser, numbers=numbers, levels=levels))


def _interpolation(
    blend: Blend, far: Expectation, near: Expectation, dataset: Dataset, group: str | None
) -> Interpolation | None:
    ranges = [getattr(one.target, "half_range", 0) for one in (near, far)]
    stretch = ranges[0] / ranges[1] if ranges[1] else 1.0
    if far.horizon:
        return Interpolation(blend, stretch, end=far.horizon.end)
    if group is None or group not in (table := dataset.table).category_names:
        return None
    codes = np.unique(table.categories[dataset.labelled, table.category_names.index(group)])
    known = {table.level_names[code].partition("=")[2] for code in codes if code >= 0} - {""}
    return Interpolation(blend, stretch, column=group, groups=sorted(known))


def finished_model(
    prepared: Prepared,
    name: str,
    blend: Blend,
    target: Target,
    encoder: TrainedEncoder | None = None,
    near: Interpolation | None = None,
) -> Model:
    """A blend, with all that it takes to read new inputs and to say how sure it is of them."""
    dataset, kinds = (
        prepared.dataset,
        [
            FEATURES[member.features]
            for member in (*blend.members, *(near.blend.members if near else ()))
        ],
    )
    used, images = {one for kind in kinds for one in kind.every_vectors}, dataset.table.images
    of_text = prepared.backbone if images is None else prepared.text_backbone
    text_backbone, image_backbone = (
        Pretrained.of(backbone) if backbone and used.intersection(vectors) else None
        for vectors, backbone in ((["embedding"], of_text), (OF_IMAGE_BACKBONE, prepared.backbone))
    )
    if images is None:
        reader = Reader((dataset.columns or Columns()).model_dump_json(), text_backbone)
        return Model(name, reader, blend, target, _vocabulary(prepared), interpolation=near)
    reader = Reader(
        dataset.columns.model_dump_json() if dataset.columns else IMAGES_ALONE,
        text_backbone,
        image_backbone,
        encoder if "source" in used else None,
        float(images.whites[dataset.is_target.argmax()]),
        sorted(used.intersection(PATCH_POOLINGS)),
    )
    # The embedding tells a strange image best, and comes of the same pass as the patches.
    first = blend.members[0].features
    is_pooled = first in PATCH_POOLINGS and "backbone" in prepared.features
    detectors = _prototypes("backbone" if is_pooled else first, prepared)
    if dataset.columns and any(kind.sees_images for kind in kinds):
        detectors.append(MissingImageDetector())
    return Model(name, reader, blend, target, detectors, interpolation=near)


def _vocabulary(prepared: Prepared) -> list[Detector]:
    if not (features := prepared.features.get("words")):
        return []
    counts = features.blocks.words[prepared.dataset.has_label]
    names = TfIdfEncoder.fit(counts, features.blocks.word_names).portable().names
    return [VocabularyDetector(names)] if names else []


def _prototypes(features: str, prepared: Prepared) -> list[Detector]:
    dataset, kind = prepared.dataset, FEATURES[features]
    if not (kind.vectors and kind.sees_images and isinstance(dataset.target, ClassTarget)):
        return []
    rows = dataset.scored
    vectors = prepared.cases(rows).vectors(kind.vectors)
    vectors, labels = (part[vectors.any(axis=1)] for part in (vectors, dataset.labels[rows]))
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return (
        [PrototypeDetector.fit(kind.vectors, vectors, labels)] if sizes.max(initial=0) > 1 else []
    )
