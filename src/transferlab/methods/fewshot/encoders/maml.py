"""MAML (Finn et al. 2017): weights from which a few gradient steps, by `adapt`, solve a task.

A batch's classes are split into tasks. The first image of each is the support, and the others are
queries. Batch-norm's statistics come from the support images alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from transferlab.methods.fewshot.options import EncoderOptions, NetworkLoop

if TYPE_CHECKING:
    from torch import Tensor, nn


class Options(NetworkLoop, EncoderOptions):
    ways: int = Field(21, ge=2, description="Classes in a training task.")
    first_order: bool = Field(False, description="Do not differentiate through the inner steps.")


class Objective:
    def __init__(self, options: Options, classes: int) -> None:
        self._options = options

    def meta_loss(self, encoder: nn.Module, images: Tensor) -> Tensor:
        import torch
        from torch.nn import functional

        from transferlab.methods.fewshot.inner_loop import adapted_logits

        options, losses = self._options, []
        for task in images.tensor_split(max(1, len(images) // options.ways)):
            membership = torch.eye(len(task), device=task.device, dtype=task.dtype)
            support, queries = task[:, 0], task[:, 1:].flatten(0, 1)
            logits = adapted_logits(
                encoder, support, membership, queries, options, not options.first_order
            )
            labels = membership.repeat_interleave(task.shape[1] - 1, dim=0)
            losses.append(functional.cross_entropy(logits, labels))
        return torch.stack(losses).mean()
