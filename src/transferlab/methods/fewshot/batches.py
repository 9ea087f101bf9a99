"""Training batches: a few images each of classes that look alike, turned and distorted."""

import numpy as np
import torch
from torch import Tensor

from transferlab.methods.fewshot.options import EncoderOptions
from transferlab.methods.networks import as_input, warp

_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], turns) for turns in range(4)]
ORIENTATIONS = np.array([*_TURNS, *(turn @ np.diag([-1, 1]) for turn in _TURNS)], np.float32)

# At jitter 1: how far the entries of the linear map, and the shifts, may move.
DISTORTION = 0.2
SHIFT = 0.15


class Batches:
    """Batch `step` depends on the seed and the step alone, so training can resume anywhere."""

    def __init__(
        self,
        images: Tensor,
        labels: np.ndarray,
        class_groups: np.ndarray,
        options: EncoderOptions,
        seed: int,
    ) -> None:
        self._images = images
        self._options = options
        self._seed = seed
        self._counts = np.bincount(labels)
        self._starts = np.cumsum(self._counts) - self._counts
        self._by_class = np.argsort(labels, kind="stable")
        # A turned alphabet is a new alphabet. Class c in orientation o is c × orientations + o.
        self._groups = [
            np.flatnonzero(class_groups == group) * options.orientations + orientation
            for group in np.unique(class_groups)
            for orientation in range(options.orientations)
        ]
        self.classes = len(self._counts) * options.orientations

    def draw(self, step: int) -> tuple[Tensor, Tensor]:
        """Images (classes × images of each, 1, height, width), class by class, and the classes."""
        options, random = self._options, np.random.default_rng([self._seed, step])
        chosen = self._choose_classes(random)
        classes, orientations = np.divmod(chosen, options.orientations)
        counts = self._counts[classes]
        lots = random.random((len(classes), counts.max()))
        lots[np.arange(counts.max()) >= counts[:, None]] = np.inf
        members = self._starts[classes, None] + lots.argsort(axis=1)[:, : options.batch_images]
        rows = self._by_class[members.ravel()]
        maps = jitter_maps(len(rows), options.jitter, random)
        maps = ORIENTATIONS[orientations.repeat(options.batch_images)] @ maps
        device = self._images.device
        images = warp(
            as_input(self._images[torch.from_numpy(rows)]), torch.from_numpy(maps).to(device)
        )
        return images, torch.from_numpy(chosen).to(device)

    def _choose_classes(self, random: np.random.Generator) -> np.ndarray:
        wanted = min(self._options.batch_classes, self.classes)
        order = random.permutation(len(self._groups))
        sizes = np.cumsum([len(self._groups[group]) for group in order])
        enough = max(self._options.batch_groups, int(np.searchsorted(sizes, wanted)) + 1)
        pool = np.concatenate([self._groups[group] for group in order[:enough]])
        return random.choice(pool, wanted, replace=False)


def jitter_maps(count: int, strength: float, random: np.random.Generator) -> np.ndarray:
    """Random 2×3 affine maps near the identity."""
    reach = strength * np.array([DISTORTION, DISTORTION, SHIFT])
    return np.asarray(np.eye(2, 3) + reach * random.uniform(-1, 1, (count, 2, 3)), np.float32)
