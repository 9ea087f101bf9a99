"""Domain-adversarial training (Ganin et al. 2016).

A critic learns to tell the domains apart, and its gradient reaches the network reversed.
"""

import math
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from transferlab.methods.finetuning.adapting import DeepAdaptingOptions, adapt
from transferlab.methods.finetuning.fitted import FittedNetwork
from transferlab.methods.problem import Problem

if TYPE_CHECKING:
    from transferlab.methods.finetuning.network import Seen


class Options(DeepAdaptingOptions):
    settled: ClassVar[str] = "on other data sets"

    weight: float = Field(
        0.02, ge=0, description="What the reversed gradient's factor rises to. The paper's is 1."
    )


def fit(problem: Problem, options: Options) -> FittedNetwork:
    import torch
    from torch import nn

    from transferlab.methods.finetuning.network import seeded

    width = options.bottleneck
    with seeded(problem.random_state + 1):
        critic = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def loss(source: "Seen", target: "Seen", progress: float) -> torch.Tensor:
        factor = options.weight * (2 / (1 + math.exp(-10 * progress)) - 1)
        hidden = torch.cat([source.hidden, target.hidden])
        reversing = hidden.detach() - factor * (hidden - hidden.detach())
        of_source, of_target = critic(reversing).split([len(source.hidden), len(target.hidden)])
        surprise = nn.functional.softplus
        return (surprise(of_source).mean() + surprise(-of_target).mean()) / 2

    return adapt(problem, options, loss, critic)
