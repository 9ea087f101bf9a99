"""Meta-Baseline (Chen et al. 2020): supervised pretraining, continued with cosine episodes."""

import math

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.fewshot.encoders.prototypical import leave_one_out_cosines
from transferlab.methods.fewshot.options import EncoderOptions


class Options(EncoderOptions):
    start_from: str | None = Field(
        "supervised", description="The encoder whose weights to continue."
    )
    scale: float = Field(
        10, gt=0, description="Where the learned multiplier of the cosines starts."
    )


class Objective(nn.Module):
    def __init__(self, options: Options, classes: int) -> None:
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(math.log(options.scale)))

    def forward(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        cosines, answers = leave_one_out_cosines(embeddings)
        return functional.cross_entropy(self.log_scale.exp() * cosines, answers)
