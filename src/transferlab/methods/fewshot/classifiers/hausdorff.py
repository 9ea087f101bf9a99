"""No learning: the nearest support image by modified Hausdorff distance (Dubuisson and Jain 1994).

This is the baseline that ships with Omniglot. Its published 61.2% on Lake's trials checks our
loader and protocol. Each image's ink is a set of points, centred on its mean.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    uses_encoder: ClassVar[bool] = False
    image_size: ClassVar[int | None] = 105

    normalised: bool = Field(False, description="Follow the study's `normalise`; Lake does not.")

    @property
    def as_drawn(self) -> bool:
        return not self.normalised


def embed(images: Tensor, options: Options) -> Tensor:
    return (images.amax(dim=-1) if images.ndim == 4 else images).flatten(1)


def classify(episodes: Episodes, options: Options) -> Tensor:
    import torch

    distances = []
    for support, queries in zip(episodes.support(), episodes.queries(), strict=True):
        shots, tested = ([_ink(image) for image in images] for images in (support, queries))
        distances.append(np.maximum(_directed(tested, shots), _directed(shots, tested).T))
    return episodes.best_of_each_class(
        -support.new_tensor(np.array(distances), dtype=torch.float32)
    )


def _ink(pixels: Tensor) -> np.ndarray:
    image = pixels.cpu().numpy().reshape(round(len(pixels) ** 0.5), -1)
    points = np.argwhere(image >= image.max() / 2)
    return np.asarray(points - points.mean(axis=0))


def _directed(starts: list[np.ndarray], ends: list[np.ndarray]) -> np.ndarray:
    """(starts, ends): the mean distance from a point of one set to the nearest of the other."""
    from scipy.spatial import KDTree

    sizes, points = np.array([len(start) for start in starts]), np.concatenate(starts)
    sums = [np.add.reduceat(KDTree(end).query(points)[0], np.cumsum(sizes) - sizes) for end in ends]
    return np.asarray(np.transpose(sums) / sizes[:, None])
