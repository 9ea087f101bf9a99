"""Meta-Baseline (Chen et al. 2020): supervised pretraining, continued with cosine episodes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from pydantic import Field

from transferlab.methods.fewshot.encoders.prototypical import leave_one_out_cosines
from transferlab.methods.fewshot.options import EncoderOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(EncoderOptions):
    start_from: str | None = Field(
        "supervised", description="The encoder whose weights to continue."
    )
    scale: float = Field(
        10, gt=0, description="Where the learned multiplier of the cosines starts."
    )


class Objective:
    def __init__(self, options: Options, classes: int) -> None:
        import torch
        from torch import nn

        self.log_scale = nn.Parameter(torch.tensor(math.log(options.scale)))

    def __call__(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        from torch.nn import functional

        cosines, labels = leave_one_out_cosines(embeddings)
        return functional.cross_entropy(self.log_scale.exp() * cosines, labels)
