"""Domain-adversarial training (DANN; Ganin et al. 2016), against covariate shift.

A discriminator learns to tell the domains apart, and its gradient reaches the network reversed.
"""

import math
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from transferlab.methods.finetuning.adapting import DeepAdaptingOptions, adapt
from transferlab.methods.finetuning.fitted import FittedNetwork
from transferlab.methods.problem import Problem

if TYPE_CHECKING:
    from transferlab.methods.finetuning.network import ForwardPass


class Options(DeepAdaptingOptions):
    settled: ClassVar[str] = "on other data sets"

    weight: float = Field(
        0.02, ge=0, description="What the reversed gradient's factor rises to. The paper's is 1."
    )


def fit(problem: Problem, options: Options) -> FittedNetwork:
    import torch
    from torch import nn
    from torch.nn.functional import softplus

    from transferlab.methods.finetuning.network import seeded

    width = options.bottleneck
    with seeded(problem.random_state + 1):
        discriminator = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def loss(source: "ForwardPass", target: "ForwardPass", progress: float) -> torch.Tensor:
        factor = options.weight * (2 / (1 + math.exp(-10 * progress)) - 1)
        hidden = torch.cat([source.hidden, target.hidden])
        gradient_reversed = hidden.detach() - factor * (hidden - hidden.detach())
        logits = discriminator(gradient_reversed)
        of_source, of_target = logits.split([len(source.hidden), len(target.hidden)])
        # Binary cross-entropy, with each domain weighing half.
        return (softplus(of_source).mean() + softplus(-of_target).mean()) / 2

    return adapt(problem, options, loss, discriminator)
