"""What a model takes, a table's rows or images, and how it reads them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Columns
from transferlab.errors import TransferlabError
from transferlab.features.kinds import Vectors
from transferlab.features.pretrained import Pretrained
from transferlab.features.raw_inputs import RawInputs
from transferlab.methods.fewshot.trained import TrainedEncoder
from transferlab.parts import Part


def _no_vectors(kind: Vectors) -> np.ndarray:
    raise ValueError(f"these rows have no {kind} vectors")


@dataclass(frozen=True)
class Cases:
    """Rows to predict."""

    table: Table
    vectors: Callable[[Vectors], np.ndarray] = _no_vectors
    """Makes each row's vector of that kind."""
    raw_inputs: RawInputs | None = None
    """For a model that has trained its backbone."""
    times: np.ndarray | None = None


@dataclass(frozen=True)
class Reading:
    """One input to `predict`, read."""

    cases: Cases
    blank: np.ndarray
    """For each row of the input, whether it holds no case."""
    misread: np.ndarray | bool
    """The cases with a cell that could not be read as the training rows were."""
    notices: list[str]
    shown: dict[str, list[str]]
    """Columns of the input to print beside the predictions."""


def _seen_once(items: Sequence[Any], backbone: Pretrained | None) -> RawInputs | None:
    return RawInputs.of(items, backbone, reused=False) if backbone else None


@dataclass(frozen=True)
class TableReader(Part):
    tag = "table-reader"

    columns_json: str
    backbone: Pretrained | None

    @cached_property
    def columns(self) -> Columns:
        return Columns.model_validate_json(self.columns_json)

    def read(self, given: Any, encoding: str | None, keep: Sequence[str] = ()) -> Reading:
        from transferlab.datasets.user_files.new_rows import read_new_rows

        rows = read_new_rows(given, self.columns, encoding, keep)

        @cache
        def embed(_: Vectors) -> np.ndarray:
            assert self.backbone
            return self.backbone.embed_texts(rows.table.texts)

        cases = Cases(rows.table, embed, _seen_once(rows.table.texts, self.backbone), rows.times)
        return Reading(cases, rows.blank, rows.misread, rows.notices, rows.kept)


@dataclass(frozen=True)
class ImageReader(Part):
    tag = "image-reader"

    backbone: Pretrained | None
    encoder: TrainedEncoder | None
    white: float
    """In images of more than 8 bits, the value that was white in training; 0 if there were none."""

    def read(self, given: Any, encoding: str | None, keep: Sequence[str] = ()) -> Reading:
        from transferlab.datasets.image_files import ImageFiles
        from transferlab.datasets.user_files.images import SUFFIXES, find_images

        if encoding or keep:
            raise TransferlabError("this model labels images, which have no encoding or columns")
        paths, notices = [], []
        for path in map(Path, [given] if isinstance(given, str | os.PathLike) else given):
            if path.exists() and not path.is_dir() and path.suffix.lower() not in SUFFIXES:
                raise TransferlabError(f"this model labels images, and {path} is not one")
            images, strays = find_images(path) if path.is_dir() else ([path], [])
            paths += images
            notices += strays
        blank, shown = np.zeros(len(paths), bool), {"path": list(map(str, paths))}
        raw_inputs = _seen_once(ImageFiles.of(paths, self.white), self.backbone)
        cases = Cases(Table(len(paths)), cache(partial(self._vectors, paths=paths)), raw_inputs)
        return Reading(cases, blank, False, notices, shown)

    def _vectors(self, kind: Vectors, paths: list[Path]) -> np.ndarray:
        from transferlab.datasets.image_files import ImageFiles
        from transferlab.features.pixels import by_thumbnails, pixel_vectors

        if kind == "backbone" and self.backbone:
            return self.backbone.embed_images(paths, white=self.white)
        encoder = self.encoder if kind == "source" else None
        convert = encoder.embed_thumbnails if encoder else pixel_vectors
        return by_thumbnails(ImageFiles.of(paths, self.white), convert)
