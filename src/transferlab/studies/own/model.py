"""The saved model: `transferlab.load(folder)`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from transferlab.datasets.checksums import content_checksum
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.images import SUFFIXES, find_images, open_image, thumbnail
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.errors import TransferlabError
from transferlab.features.featuriser import Featuriser
from transferlab.features.pixels import grey, pixel_vectors
from transferlab.methods.frozen import FrozenModel
from transferlab.storage import read_arrays
from transferlab.studies.own.model_description import read_description

LEAST_PROBABILITY = 0.6


class Model:
    """Takes the path of a table, an image or a folder of images; a data frame; or a list of
    dictionaries, of texts or of image paths. Answers come in the order of the input.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._about = folder, read_description(folder)
        arrays = read_arrays(folder / "weights.npz")
        self._prototypes = arrays.pop("prototypes", None)
        self._frozen, self._featuriser = FrozenModel(**arrays), Featuriser.read(folder)
        self.method: str = self._about["method"]
        self.classes_ = np.array(self._about["classes"], object)
        self.notices: list[str] = []
        """What there was to say about the last input, such as files that were not images."""

    def predict(self, rows: Any) -> np.ndarray:
        return np.asarray(self.describe(rows)["prediction"])

    def predict_proba(self, rows: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        if not len(self.classes_):
            raise TransferlabError("this model predicts a number, so it has no probabilities")
        return self._probabilities(self._assess(rows)[0])

    def describe(self, rows: Any) -> pd.DataFrame:
        """What `transferlab predict` prints."""
        scores, unfamiliar, answers = self._assess(rows)
        if len(self.classes_):
            best = self._probabilities(scores).max(axis=1)
            answers |= {"prediction": self.classes_[scores.argmax(axis=1)], "probability": best}
            return pd.DataFrame(answers | {"unsure": unfamiliar | (best < LEAST_PROBABILITY)})
        found, reach = scores[:, 0], self._about["reach"]
        return pd.DataFrame(
            {"prediction": found, "low": found - reach, "high": found + reach, "unsure": unfamiliar}
        )

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(self._about["sharpness"] * scores, axis=1))

    def _assess(self, rows: Any) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        if not isinstance(rows, str | os.PathLike) and not len(rows):
            raise TransferlabError("there are no rows to predict")
        if self._prototypes is None:
            table = self._table(rows)
            counts = self._featuriser.count(table)
            unfamiliar, shown = self._featuriser.unfamiliar(table, counts), {}
        else:
            paths = self._paths([rows] if isinstance(rows, str | os.PathLike) else rows)
            counts = self._featuriser.count(Table.of(len(paths), vectors=self._vectors(paths)))
            similarities = (counts.vectors @ self._prototypes.T).max(axis=1)
            unfamiliar = similarities < self._about["least_similarity"]
            shown = {"path": list(map(str, paths))}
        return self._frozen.scores(self._featuriser.transform(counts)), unfamiliar, shown

    def _table(self, rows: Any) -> Table:
        new = read_new_rows(rows, Columns.model_validate(self._about["columns"]))
        table, self.notices = new.table, new.notices
        if not self._about["backbone"]:
            return table
        from transferlab.features.backbones import embed_texts

        return table.with_texts_as(embed_texts(self._backbone(), table.texts))

    def _paths(self, given: Sequence[Any]) -> list[Path]:
        paths, self.notices = [], []
        for path in map(Path, given):
            if path.exists() and not path.is_dir() and path.suffix.lower() not in SUFFIXES:
                raise TransferlabError(f"this model labels images, and {path} is not one")
            images, notices = find_images(path) if path.is_dir() else ([path], [])
            paths += images
            self.notices += notices
        return paths

    def _vectors(self, paths: list[Path]) -> np.ndarray:
        if self._about["features"] == "backbone":
            from transferlab.features.backbones import embed_images

            return embed_images(self._backbone(), paths)
        thumbnails = np.array([thumbnail(open_image(path)) for path in paths])
        if self._about["features"] == "pixels":
            return pixel_vectors(thumbnails)
        import torch

        from transferlab.studies.fewshot.encoder_files import read_encoder

        encoder = read_encoder(self._folder, "cpu")
        return encoder.embed(torch.from_numpy(grey(thumbnails))).double().numpy()

    def _backbone(self) -> dict[str, Any]:
        backbone: dict[str, Any] = self._about["backbone"]
        path = Path(backbone["name"])
        if "sha256" in backbone and not (
            path.is_dir() and content_checksum(path) == backbone["sha256"]
        ):
            raise TransferlabError(f"the backbone in {path} is gone, or has changed since training")
        return backbone
