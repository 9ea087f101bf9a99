"""What a model takes, a table's rows or images, and how it reads them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Columns
from transferlab.errors import TransferlabError
from transferlab.features.kinds import Vectors
from transferlab.features.pretrained import Pretrained
from transferlab.features.raw_inputs import RawInputs
from transferlab.features.tokens import count_tokens
from transferlab.parts import File, Part
from transferlab.process_state import keep_forks_working


@dataclass
class Cases:
    """One input, read. Its vectors are made when first asked for."""

    table: Table
    blank: np.ndarray
    notices: list[str] = field(default_factory=list)
    shown: dict[str, list[str]] = field(default_factory=dict)
    """Columns to carry into the answer."""
    make_vectors: Callable[[Vectors], np.ndarray] | None = None
    originals: RawInputs | None = None
    """For a model that has trained its backbone."""
    misread: np.ndarray | bool = False
    """The rows with a cell that could not be read as the training rows were."""
    _made: dict[Vectors, np.ndarray] = field(default_factory=dict)

    def with_vectors(self, kind: Vectors | None) -> Table:
        if kind is None or self.make_vectors is None:
            return self.table
        if kind not in self._made:
            self._made[kind] = self.make_vectors(kind)
        return replace(self.table, vectors=self._made[kind])


def _seen_once(items: Sequence[Any], backbone: Pretrained | None) -> RawInputs | None:
    return RawInputs.of(items, backbone, reused=False) if backbone else None


@dataclass(frozen=True)
class TableInputs(Part):
    columns_json: str
    backbone: Pretrained | None

    @cached_property
    def columns(self) -> Columns:
        return Columns.model_validate_json(self.columns_json)

    def read(self, given: Any, encoding: str | None, keep: Sequence[str] = ()) -> Cases:
        from transferlab.datasets.user_files.new_rows import read_new_rows

        rows = read_new_rows(given, self.columns, encoding, keep)

        def embed(_: Vectors) -> np.ndarray:
            assert self.backbone
            return self.backbone.embed_texts(rows.table.texts)

        originals = _seen_once(rows.table.texts, self.backbone)
        return Cases(
            rows.table, rows.blank, rows.notices, rows.kept, embed, originals, rows.misread
        )


@dataclass(frozen=True)
class KnownWords(Part):
    """Tells a text with none of these words, which characters or an embedding would not."""

    words: list[str]

    def unfamiliar(self, cases: Cases) -> np.ndarray:
        return np.asarray(
            np.diff(count_tokens(cases.table.texts, "words", self.words)[0].indptr) == 0
        )


@dataclass(frozen=True)
class Likeness(Part):
    """Tells an image that is like none of the classes."""

    vectors: Vectors
    prototypes: np.ndarray
    least_similarity: float

    @classmethod
    def fit(cls, kind: Vectors, vectors: np.ndarray, labels: np.ndarray) -> "Likeness":
        """An image's likeness to the other classes shows what an unknown class would score."""
        own = np.eye(labels.max() + 1, dtype=bool)[labels]
        sums = own.T @ vectors
        prototypes = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        not_alone = own.sum(axis=0)[labels] > 1
        rest = (sums[labels] - vectors)[not_alone]
        cosines = (rest * vectors[not_alone]).sum(axis=1) / np.linalg.norm(rest, axis=1)
        alike = np.quantile(cosines, 0.05)
        unlike = np.quantile(np.where(own, -1, vectors @ prototypes.T).max(axis=1), 0.95)
        return cls(kind, prototypes, float(min(alike, (alike + unlike) / 2)))

    def unfamiliar(self, cases: Cases) -> np.ndarray:
        similarities = cases.with_vectors(self.vectors).vectors @ self.prototypes.T
        return np.asarray(similarities.max(axis=1) < self.least_similarity)


@dataclass(frozen=True)
class SourceEncoder(Part):
    """A small network that was trained on the source's images."""

    shape: File
    weights: File

    @classmethod
    def read(cls, folder: Path) -> "SourceEncoder":
        names = "encoder.json", "encoder.safetensors"
        return cls(*(File(name, (folder / name).read_bytes()) for name in names))

    def embed(self, thumbnails: np.ndarray) -> np.ndarray:
        import json

        import torch
        from safetensors.torch import load

        from transferlab.features.pixels import grey
        from transferlab.methods.fewshot.network import Encoder
        from transferlab.methods.networks import channels_last

        keep_forks_working()
        encoder = Encoder(**json.loads(self.shape.content))
        encoder.load_state_dict(load(self.weights.content))
        channels_last(encoder, "cpu")
        return encoder.eval().embed(torch.from_numpy(grey(thumbnails))).double().numpy()


@dataclass(frozen=True)
class ImageInputs(Part):
    backbone: Pretrained | None
    encoder: SourceEncoder | None
    white: float
    """In images of more than 8 bits, the value that was white in training; 0 if there were none."""

    def read(self, given: Any, encoding: str | None, keep: Sequence[str] = ()) -> Cases:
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
        files, embed = ImageFiles.of(paths, self.white), partial(self._vectors, paths=paths)
        originals = _seen_once(files, self.backbone)
        return Cases(Table.of(len(paths)), blank, notices, shown, embed, originals)

    def _vectors(self, kind: Vectors, paths: list[Path]) -> np.ndarray:
        from transferlab.datasets.image_files import ImageFiles
        from transferlab.features.pixels import by_thumbnails, pixel_vectors

        if kind == "backbone" and self.backbone:
            return self.backbone.embed_images(paths, white=self.white)
        convert = self.encoder.embed if kind == "source" and self.encoder else pixel_vectors
        return by_thumbnails(ImageFiles.of(paths, self.white), convert)
