"""Saved models of earlier formats, brought to the present one."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from transferlab.datasets.targets.classes import ClassTarget, Softmax
from transferlab.datasets.targets.number import NumberTarget
from transferlab.datasets.targets.target import Calibration, Target
from transferlab.features.featuriser import Featuriser
from transferlab.features.levels import CategoryEncoder
from transferlab.features.numbers import NumberEncoder
from transferlab.features.pretrained import Pretrained
from transferlab.features.words import TfIdfEncoder
from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.fewshot.trained import TrainedEncoder
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.predictor import Predictor
from transferlab.model.blend import Blend, Member
from transferlab.model.detectors import PrototypeDetector
from transferlab.model.model import Model
from transferlab.model.readers import IMAGES_ALONE, Reader
from transferlab.model.recipe import Fitted
from transferlab.parts import File

# Format 3 named each part by its module and class. For the others, the tag is the class's name.
TAGS_OF_FORMAT_3 = {
    "AsTarget": "domain-flag",
    "Calibration": "softmax",
    "FittedNetwork": "fine-tuned",
    "Foreign": "estimator",
    "GaussianProcess": "gaussian-process",
    "ImageInputs": "reader",
    "KnownWords": "vocabulary-detector",
    "Likeness": "prototype-detector",
    "LinearModel": "linear",
    "Pretrained": "backbone",
    "SourceEncoder": "source-encoder",
    "SupportSet": "support-set",
    "TableInputs": "reader",
}


def from_format_3(structure: dict[str, Any]) -> Any:
    """Its parts.json as format 4 has it. There, the target says what is predicted."""
    model = structure["state"]
    classes, least = model["class_names"], model["blend"]["state"].pop("least")
    if classes:
        decoding = {"decision_weights": model["preferences"], "dtype": model["class_type"]}
        tag, state = "class-target", {"classes": classes, **decoding}
    else:
        tag, state = "number-target", {"least": least, "half_range": model["half_range"]}
    target = {"part": tag, "state": {"name": "label", **state}}
    # Parts are numbered as they are completed, and each new one moves the later numbers.
    numbers: list[int] = []
    added = 0

    def migrate(node: Any) -> Any:
        nonlocal added
        if isinstance(node, list):
            return list(map(migrate, node))
        if not isinstance(node, dict) or not {"part", "same"} & set(node):
            return node
        if "same" in node:
            return {"same": numbers[node["same"]]}
        name = node["part"].rpartition(".")[2]
        tag = TAGS_OF_FORMAT_3.get(name, name.lower())
        state = {key: migrate(item) for key, item in node["state"].items()}
        if tag == "softmax" and not classes:
            tag, state = "uncalibrated", {}
        elif tag == "featuriser" and state["encoding"] == "originals":
            state["encoding"] = "backbone"
        elif tag == "backbone":
            state["pools_patches"] = state["keeps_roles"] = False
        elif tag == "gaussian-process":
            state["kernel"] = "rbf"
        elif tag == "corrected":
            state["source_factor"] = float(state.pop("sees_source"))
        elif name == "TableInputs":
            state["text_backbone"] = state.pop("backbone")
        elif name == "ImageInputs":
            state |= {"columns_json": IMAGES_ALONE, "image_backbone": state.pop("backbone")}
        elif tag == "fine-tuned":
            state["numeric"] = not classes
        elif tag == "estimator":
            state, added = (
                {"model": state["model"], "dense": state["dense"], "target": target},
                added + 1,
            )
        elif tag == "model":
            kept = {"method": "method", "reader": "inputs", "blend": "blend", "detectors": "checks"}
            state = {new: state[old] for new, old in kept.items()} | {"target": target}
        numbers.append(len(numbers) + added)
        return {"part": tag, "state": state}

    return migrate(structure)


def from_formats_1_and_2(about: Mapping[str, Any], files: Mapping[str, bytes]) -> Model:
    """They hold one linear model, or in regression several whose median is taken."""
    weights, scaling = (np.load(io.BytesIO(files[f"{n}.npz"])) for n in ("weights", "scaling"))
    backbone = (used := about["backbone"]) and Pretrained(
        used["name"],
        used["revision"],
        used.get("sha256"),
        as_declared=False,
        pools_patches=False,
        keeps_roles=False,
    )
    if (features := about["features"]) == "table":
        features, detectors = "embedding" if backbone else "words", []
        reader = Reader(json.dumps(about["columns"]), backbone)
    else:
        detectors = [PrototypeDetector(features, weights["prototypes"], about["least_similarity"])]
        names = "encoder.json", "encoder.safetensors"
        encoder = None
        if features == "source":
            shape, weights = (File(name, files[name]) for name in names)
            encoder = TrainedEncoder(shape, weights)
        reader = Reader(IMAGES_ALONE, None, backbone, encoder, white=65535)
    categories = len(about["columns"]["categories"]) if about["columns"] else 0
    featuriser = _featuriser(scaling, json.loads(files["vocabulary.json"]), categories)
    fitted = Fitted(featuriser, _predictor(weights, numeric=not about["classes"]))
    target: Target = NumberTarget("label", half_range=about.get("reach", 0.0))
    calibration = Calibration()
    if about["classes"]:
        target, calibration = (
            ClassTarget("label", about["classes"]),
            Softmax(about.get("sharpness", 1.0)),
        )
    blend = Blend([Member(features, fitted, calibration, 1.0)])
    return Model(about["method"], reader, blend, target, detectors)


def _featuriser(
    arrays: Mapping[str, np.ndarray], names: Mapping[str, list[str]], categories: int
) -> Featuriser:
    words = TfIdfEncoder(
        names["word_names"], arrays["word_columns"].astype(int), arrays["word_weights"]
    )
    ranks = np.zeros(len(names["level_names"]), np.int32)  # only trees need more than "in use"
    levels = CategoryEncoder(names["level_names"], ranks, np.ones(categories, bool))
    numbers = NumberEncoder(arrays["means"], arrays["spreads"], arrays["ranges"], np.empty(0, int))
    # Words and vectors have a factor of 1, and the columns between them all have the same.
    return Featuriser(words, levels, numbers, float(arrays["factors"].min(initial=1)))


def _predictor(arrays: Mapping[str, np.ndarray], numeric: bool) -> Predictor:
    coefficients, intercepts, votes = (arrays[n] for n in ("coefficients", "intercepts", "votes"))
    if len(votes) < 2:
        return LinearModel(coefficients, intercepts, numeric)
    members = [LinearModel(coefficients[:, [n]], intercepts[[n]], True) for n in range(len(votes))]
    return Boosted(members, votes, "median")
