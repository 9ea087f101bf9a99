"""A user's images, and pretraining a small network on those of the source."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.sampling import generator
from transferlab.datasets.user_files.examples import Examples
from transferlab.datasets.user_files.images import read_examples
from transferlab.errors import TransferlabError
from transferlab.features.pixels import by_thumbnails, grey
from transferlab.model.inputs import SourceEncoder
from transferlab.parts import File

if TYPE_CHECKING:
    from transferlab.methods.training import Checkpoints


# More than training draws in its usual number of steps. Their thumbnails are held in memory.
MOST_FOR_PRETRAINING = 20_000


@dataclass(frozen=True)
class Pictures:
    images: ImageFiles
    classes: np.ndarray
    """Each one's class by name, also where the target lacks that class."""
    examples: Examples

    @classmethod
    def read(
        cls, target: Path | None, sources: Sequence[Path], unlabelled: Path | None
    ) -> Pictures:
        images, classes, examples = read_examples(target, sources, unlabelled)
        return cls(images, np.array(classes), examples)

    @property
    def white(self) -> float:
        """The value that is white in the target's images of more than 8 bits."""
        return float(self.images.whites[self.examples.is_target.argmax()])

    @property
    def for_pretraining(self) -> np.ndarray:
        """One encoder serves every fold, so a copy of a target image must never reach it."""
        groups = self.examples.groups
        rows = np.flatnonzero(~np.isin(groups, groups[self.examples.is_target]))
        rows = np.sort(generator("pretraining").permutation(rows)[:MOST_FOR_PRETRAINING])
        names, counts = np.unique(self.classes[rows], return_counts=True)
        enough = names[counts >= 2]
        return rows[np.isin(self.classes[rows], enough) & (len(enough) >= 2)]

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
        images = torch.from_numpy(by_thumbnails(self.images[rows], grey)).to(device)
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
