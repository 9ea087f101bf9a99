"""Baseline++ (Chen et al. 2019): classification of all training classes with a cosine head."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.fewshot.options import ClassifyingOptions


class Options(ClassifyingOptions):
    scale: float = Field(16, gt=0, description="Multiplies the cosines before the softmax.")


class Objective(nn.Module):
    def __init__(self, options: Options, classes: int) -> None:
        super().__init__()
        self._scale = options.scale
        # Short vectors turn quickly, which matters when a class is met only now and then.
        self.directions = nn.Parameter(0.01 * torch.randn(classes, options.dimensions))

    def forward(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        points = functional.normalize(embeddings.flatten(0, 1), dim=-1)
        cosines = points @ self.directions.T / self.directions.norm(dim=1)
        labels = classes.repeat_interleave(embeddings.shape[1])
        return functional.cross_entropy(self._scale * cosines, labels)
