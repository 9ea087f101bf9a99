"""Triplet loss (Schroff et al. 2015) on unit embeddings, mined within the batch.

The loss is max(0, d⁺ + margin − d⁻) on squared distances, averaged over the triplets that break
the margin, so that the many easy ones do not dilute it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from transferlab.methods.fewshot.options import EncoderOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(EncoderOptions):
    margin: float = Field(0.15, gt=0, description="How much nearer a match must be than any other.")


class Objective:
    def __init__(self, options: Options, classes: int) -> None:
        self._margin = options.margin

    def __call__(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        import torch
        from torch.nn import functional

        points = functional.normalize(embeddings, dim=-1).flatten(0, 1)
        distances = 2 - 2 * points @ points.T
        labels = classes.repeat_interleave(embeddings.shape[1])
        same = labels[:, None] == labels
        itself = torch.eye(len(points), dtype=torch.bool, device=points.device)
        positives = distances[same & ~itself].view(len(points), -1, 1)
        negatives = distances[~same].view(len(points), 1, -1)
        losses = (positives + self._margin - negatives).relu()
        return losses.sum() / losses.count_nonzero().clamp(min=1)
