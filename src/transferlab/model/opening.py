"""Opening a saved model of any format."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.errors import TransferlabError
from transferlab.features.featuriser import Featuriser
from transferlab.features.levels import Levels
from transferlab.features.numbers import Numbers
from transferlab.features.pretrained import Pretrained
from transferlab.features.words import Words
from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.predictor import Predictor
from transferlab.model.blend import Blend, Calibration, Member
from transferlab.model.folder import read_model_folder
from transferlab.model.inputs import ImageInputs, Likeness, SourceEncoder, TableInputs
from transferlab.model.model import Model
from transferlab.model.recipe import Fitted
from transferlab.parts import CannotBeSaved, unpack


def open_model(folder: Path) -> Model:
    about, files = read_model_folder(folder)
    if about["format"] < 3:
        return _from_formats_1_and_2(folder, about, files)
    try:
        model: Model = unpack(files)
    except (CannotBeSaved, ImportError, AttributeError, TypeError, ValueError) as error:
        raise TransferlabError(f"{folder} cannot be opened: {error}") from error
    return model


def _from_formats_1_and_2(
    folder: Path, about: Mapping[str, Any], files: Mapping[str, bytes]
) -> Model:
    """They hold one linear model, or in regression several whose median is taken."""
    weights, scaling = (np.load(io.BytesIO(files[f"{n}.npz"])) for n in ("weights", "scaling"))
    backbone = (used := about["backbone"]) and Pretrained(
        used["name"], used["revision"], used.get("sha256"), as_declared=False, pools_patches=False
    )
    inputs: TableInputs | ImageInputs
    if (features := about["features"]) == "table":
        features, likeness = "embedding" if backbone else "words", []
        inputs = TableInputs(json.dumps(about["columns"]), backbone)
    else:
        likeness = [Likeness(features, weights["prototypes"], about["least_similarity"])]
        encoder = SourceEncoder.read(folder) if features == "source" else None
        inputs = ImageInputs(backbone, encoder, white=65535)
    categories = len(about["columns"]["categories"]) if about["columns"] else 0
    featuriser = _featuriser(scaling, json.loads(files["vocabulary.json"]), categories)
    fitted = Fitted(featuriser, _predictor(weights, numeric=not about["classes"]))
    blend = Blend([Member(features, fitted, Calibration(about.get("sharpness", 1.0)), 1.0)])
    half_range = about.get("reach", 0.0)
    return Model(about["method"], inputs, blend, about["classes"], 1.0, half_range, likeness)


def _featuriser(
    arrays: Mapping[str, np.ndarray], names: Mapping[str, list[str]], categories: int
) -> Featuriser:
    words = Words(names["word_names"], arrays["word_columns"].astype(int), arrays["word_weights"])
    ranks = np.zeros(len(names["level_names"]), np.int32)  # only trees need more than "in use"
    levels = Levels(names["level_names"], ranks, np.ones(categories, bool))
    numbers = Numbers(arrays["means"], arrays["spreads"], arrays["ranges"], np.empty(0, int))
    # Words and vectors have a factor of 1, and the columns between them all have the same.
    return Featuriser(words, levels, numbers, float(arrays["factors"].min(initial=1)))


def _predictor(arrays: Mapping[str, np.ndarray], numeric: bool) -> Predictor:
    coefficients, intercepts, votes = (arrays[n] for n in ("coefficients", "intercepts", "votes"))
    if len(votes) < 2:
        return LinearModel(coefficients, intercepts, numeric)
    members = [LinearModel(coefficients[:, [n]], intercepts[[n]], True) for n in range(len(votes))]
    return Boosted(members, votes, "median")
