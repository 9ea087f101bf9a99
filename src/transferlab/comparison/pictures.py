"""A user's images, and the three ways of making vectors of them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from transferlab.comparison.prepared import scattered
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.features.pixels import grey
from transferlab.features.pretrained import Pretrained
from transferlab.model.inputs import SourceEncoder
from transferlab.parts import File

if TYPE_CHECKING:
    from transferlab.methods.training import Checkpoints


@dataclass(frozen=True)
class Pictures:
    paths: list[Path]
    thumbnails: np.ndarray
    classes: np.ndarray
    """Each one's class by name, also where the target lacks that class."""
    whites: list[float]
    """For each folder, the value that is white in its images of more than 8 bits."""
    examples: Examples

    @classmethod
    def read(cls, folders: Sequence[Path]) -> Pictures:
        from transferlab.datasets.decoding import white_level
        from transferlab.datasets.user_files.images import read_examples

        paths, thumbnails, classes, examples = read_examples(folders)
        inside = (np.flatnonzero(examples.domains == n) for n in range(len(folders)))
        whites = [white_level([paths[row] for row in rows]) for rows in inside]
        return cls(paths, thumbnails, np.array(classes), whites, examples)

    @property
    def for_pretraining(self) -> np.ndarray:
        """One encoder serves every fold, so a copy of a target image must never reach it."""
        groups = self.examples.groups
        usable = ~np.isin(groups, groups[self.examples.is_target])
        names, counts = np.unique(self.classes[usable], return_counts=True)
        enough = names[counts >= 2]
        return np.flatnonzero(usable & np.isin(self.classes, enough) & (len(enough) >= 2))

    def embed(self, backbone: Pretrained, device: str = "cpu") -> np.ndarray:
        """Source images of other classes serve only for pretraining, so they are left out."""
        examples, rows = self.examples, np.flatnonzero(self.examples.has_label)
        found = [
            backbone.embed_images([self.paths[row] for row in inside], device, white)
            for domain, white in enumerate(self.whites)
            if len(inside := rows[examples.domains[rows] == domain])
        ]
        return scattered(np.vstack(found), rows, len(self.paths))

    def pretrain(
        self, steps: int, device: str = "cpu", checkpoints: Checkpoints | None = None
    ) -> SourceEncoder:
        import torch
        from safetensors.torch import save

        from transferlab.methods.fewshot.encoders import prototypical
        from transferlab.methods.fewshot.pretraining import pretrain

        if not len(rows := self.for_pretraining):
            raise TransferlabError(
                "pretraining needs two source classes with at least 2 images each"
            )
        labels, widths = np.unique(self.classes[rows], return_inverse=True)[1], [24, 48, 64, 64]
        each = min(3, int(np.bincount(labels).min()))
        options = prototypical.Options(
            steps=steps, orientations=4, batch_classes=20, batch_images=each, widths=widths
        )
        images = torch.from_numpy(grey(self.thumbnails[rows])).to(device)
        groups = np.zeros(labels.max() + 1)
        encoder, _, _ = pretrain(
            prototypical.Objective, options, images, labels, groups, 0, checkpoints=checkpoints
        )
        shape = {"image_size": images.shape[-1], "widths": widths, "dimensions": options.dimensions}
        tensors = {name: tensor.cpu().contiguous() for name, tensor in encoder.state_dict().items()}
        return SourceEncoder(
            File("encoder.json", json.dumps(shape).encode()),
            File("encoder.safetensors", save(tensors)),
        )
