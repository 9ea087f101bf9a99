"""Baseline++ (Chen et al. 2019): classification of all training classes with a cosine head."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from transferlab.methods.fewshot.options import ClassifyingOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifyingOptions):
    scale: float = Field(16, gt=0, description="Multiplies the cosines before the softmax.")


class Objective:
    def __init__(self, options: Options, classes: int) -> None:
        import torch
        from torch import nn

        self._scale = options.scale
        # Short vectors turn quickly, which matters when a class is met only now and then.
        self.directions = nn.Parameter(0.01 * torch.randn(classes, options.dimensions))

    def __call__(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        from torch.nn import functional

        points = functional.normalize(embeddings.flatten(0, 1), dim=-1)
        cosines = points @ self.directions.T / self.directions.norm(dim=1)
        labels = classes.repeat_interleave(embeddings.shape[1])
        return functional.cross_entropy(self._scale * cosines, labels)
