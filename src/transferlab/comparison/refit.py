"""Refitting the recommended blend on all rows, as a model that can be saved."""

from dataclasses import replace

import numpy as np

from transferlab.comparison.outcome import Outcome
from transferlab.comparison.preparation import Prepared, PreparedJob
from transferlab.datasets.targets.target import Target
from transferlab.datasets.user_files.layout import Columns
from transferlab.features.kinds import FEATURES
from transferlab.features.pretrained import Pretrained
from transferlab.features.words import TfIdfEncoder
from transferlab.jobs import Context, Job
from transferlab.methods.fewshot.trained import TrainedEncoder
from transferlab.model.blend import Blend, Member
from transferlab.model.detectors import Detector, PrototypeDetector, VocabularyDetector
from transferlab.model.model import Model
from transferlab.model.readers import ImageReader, TableReader
from transferlab.model.recipe import Fitted
from transferlab.progress import track


class Refit(PreparedJob[Model]):
    outcome: Job[Outcome]
    pretrained: Job[tuple[TrainedEncoder, np.ndarray]] | None

    def run(self, context: Context) -> Model:
        prepared, outcome = self.preparation.read(context), context.result(self.outcome)
        stack, scorer, members, portable = (
            outcome.recommended,
            outcome.scorer,
            [],
            dict[int, Fitted](),
        )
        for name, weight in track(list(stack.weights.items()), "final fits"):
            fitted = prepared.fit(method := outcome.methods[name])
            source = fitted.source_model  # its features keep it, and so members go on sharing it
            source = source and portable.setdefault(id(source), source.portable())
            fitted = replace(fitted.portable(), source_model=source)
            members.append(Member(method.features, fitted, outcome.calibrations[name], weight))
        encoder = context.result(self.pretrained)[0] if self.pretrained else None
        target = scorer.tuned(stack.held_out)
        model = finished_model(prepared, outcome.name_of(stack), Blend(members), target, encoder)
        best = scorer.score(stack.held_out)
        # Pixels also tell a strange image, if they tell classes apart as well as the model does.
        if members[0].features != "pixels" and any(
            outcome.methods[name].features == "pixels"
            and scorer.metric.sign * (scorer.score(predictions) - best) >= 0
            for name, predictions in outcome.predictions.items()
        ):
            return replace(model, detectors=[*model.detectors, *_prototypes("pixels", prepared)])
        return model


def finished_model(
    prepared: Prepared,
    name: str,
    blend: Blend,
    target: Target,
    encoder: TrainedEncoder | None = None,
) -> Model:
    """A blend, with all that it takes to read new inputs and to say how sure it is of them."""
    dataset, kinds = prepared.dataset, [FEATURES[member.features] for member in blend.members]
    needed = prepared.backbone if any(kind.is_pretrained for kind in kinds) else None
    backbone = Pretrained.of(needed) if needed else None
    if (images := dataset.table.images) is None:
        columns = (dataset.columns or Columns()).model_dump_json()
        return Model(name, TableReader(columns, backbone), blend, target, _vocabulary(prepared))
    white = float(images.whites[dataset.is_target.argmax()])
    reader = ImageReader(backbone, encoder if FEATURES["source"] in kinds else None, white)
    return Model(name, reader, blend, target, _prototypes(blend.members[0].features, prepared))


def _vocabulary(prepared: Prepared) -> list[Detector]:
    if not (features := prepared.features.get("words")):
        return []
    counts = features.blocks.words[prepared.dataset.has_label]
    names = TfIdfEncoder.fit(counts, features.blocks.word_names).portable().names
    return [VocabularyDetector(names)] if names else []


def _prototypes(features: str, prepared: Prepared) -> list[Detector]:
    rows, kind = prepared.dataset.scored, FEATURES[features].vectors
    vectors, labels = prepared.features[features].blocks.vectors, prepared.dataset.labels
    return [PrototypeDetector.fit(kind, vectors[rows], labels[rows])] if kind else []
