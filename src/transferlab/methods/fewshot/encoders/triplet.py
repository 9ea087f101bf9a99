"""Triplet loss (Schroff et al. 2015) on unit embeddings, mined within the batch.

The loss is max(0, d⁺ + margin − d⁻) on squared distances, averaged over the triplets that break
the margin, so that the many easy ones do not dilute it.
"""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.fewshot.options import EncoderOptions


class Options(EncoderOptions):
    margin: float = Field(0.15, gt=0, description="How much nearer a match must be than any other.")


class Objective(nn.Module):
    def __init__(self, options: Options, classes: int) -> None:
        super().__init__()
        self._margin = options.margin

    def forward(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        points = functional.normalize(embeddings, dim=-1).flatten(0, 1)
        distances = 2 - 2 * points @ points.T
        labels = classes.repeat_interleave(embeddings.shape[1])
        same = labels[:, None] == labels
        itself = torch.eye(len(points), dtype=torch.bool, device=points.device)
        positives = distances[same & ~itself].view(len(points), -1, 1)
        negatives = distances[~same].view(len(points), 1, -1)
        losses = (positives + self._margin - negatives).relu()
        return losses.sum() / losses.count_nonzero().clamp(min=1)
