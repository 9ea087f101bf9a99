"""The job that refits the recommended method on all labels, and saves it."""

import json

import numpy as np

from transferlab.evaluation.selection import fit_sharpness
from transferlab.features.kinds import Backbone
from transferlab.features.pretrained import Pretrained
from transferlab.model.blend import Blend, Calibration, Member
from transferlab.model.inputs import ImageInputs, Likeness, SourceEncoder, TableInputs
from transferlab.model.model import Model
from transferlab.studies.own.choice import choose
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.protocol import Fold, Learner
from transferlab.studies.own.untyped import Context

COVERAGE = 0.9


def run(context: Context) -> None:
    examples = stored_examples(context.inputs["data"])
    choice, labels = choose(context, examples), examples.labels[examples.labelled]
    name, features = choice.recommended["name"], choice.recommended["features"]
    learner = Learner(context, examples, choice.recommended)
    everything = Fold(0, 0, labels[:0], examples.labelled, examples.source, examples.unlabelled)
    fitted, held_out = learner.fit(everything)[0].portable(), choice.held_out[name]
    backbone = context.parameters["backbone"]
    backbone = backbone and Pretrained.of(Backbone(**backbone))
    inputs: TableInputs | ImageInputs
    if features == "table":
        features, likeness = "embedding" if backbone else "words", None
        inputs = TableInputs(json.dumps(context.parameters["layout"]["columns"]), backbone)
    else:
        likeness = Likeness.fit(features, learner.counts.vectors[examples.labelled], labels)
        trained = context.inputs["features/source"] if features == "source" else None
        inputs = ImageInputs(backbone, SourceEncoder.read(trained) if trained else None)
    calibration = Calibration(fit_sharpness(held_out, labels) if examples.classes else 1.0)
    half_range = float(np.quantile(np.abs(held_out[..., 0] - labels), COVERAGE))
    blend = Blend([Member(features, fitted, calibration, 1.0)])
    Model(name, inputs, blend, examples.class_names, 1.0, half_range, likeness).save(context.output)
