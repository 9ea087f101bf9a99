"""Training batches: a few images each of classes that look alike, turned and distorted."""

import numpy as np
import torch
from torch import Tensor

from transferlab.methods.fewshot.augmentation import ORIENTATIONS, distort
from transferlab.methods.fewshot.options import EncoderOptions
from transferlab.methods.networks import as_input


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
        self.channels = 1 if images.ndim == 3 else images.shape[-1]
        self.photos = (
            self.channels > 1 if options.augmentation == "auto" else options.augmentation == "photo"
        )
        # A photo's mirror image shows the same thing, so it cannot be another class.
        self.orientations = min(options.orientations, 4) if self.photos else options.orientations
        self._counts = np.bincount(labels)
        self._starts = np.cumsum(self._counts) - self._counts
        self._by_class = np.argsort(labels, kind="stable")
        # A turned alphabet is a new alphabet. Class c in orientation o is c × orientations + o.
        self._groups = [
            np.flatnonzero(class_groups == group) * self.orientations + orientation
            for group in np.unique(class_groups)
            for orientation in range(self.orientations)
        ]
        self.classes = len(self._counts) * self.orientations

    def draw(self, step: int) -> tuple[Tensor, Tensor]:
        """Images (classes × images of each, channels, height, width), and the classes."""
        options, random = self._options, np.random.default_rng([self._seed, step])
        chosen = self._choose_classes(random)
        classes, orientations = np.divmod(chosen, self.orientations)
        counts = self._counts[classes]
        lots = random.random((len(classes), counts.max()))
        lots[np.arange(counts.max()) >= counts[:, None]] = np.inf
        members = self._starts[classes, None] + lots.argsort(axis=1)[:, : options.batch_images]
        rows = self._by_class[members.ravel()]
        images = as_input(self._images[torch.from_numpy(rows)])
        turns = ORIENTATIONS[orientations.repeat(options.batch_images)]
        images = distort(images, self.photos, options.jitter, random, turns)
        return images, torch.from_numpy(chosen).to(images.device)

    def _choose_classes(self, random: np.random.Generator) -> np.ndarray:
        wanted = min(self._options.batch_classes, self.classes)
        order = random.permutation(len(self._groups))
        sizes = np.cumsum([len(self._groups[group]) for group in order])
        enough = max(self._options.batch_groups, int(np.searchsorted(sizes, wanted)) + 1)
        pool = np.concatenate([self._groups[group] for group in order[:enough]])
        return random.choice(pool, wanted, replace=False)
