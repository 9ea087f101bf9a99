"""A softmax layer trained on the support set, over the frozen encoder (Dhillon et al. 2020).

Three tricks can each be switched: starting from the prototypes, a cosine in place of the dot
product, and a penalty on the entropy of the query predictions, which is transductive.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    steps: int = Field(25, ge=0, description="Adam steps on each episode.")
    learning_rate: float = Field(0.001, gt=0, description="Adam's rate.")
    scale: float = Field(10, gt=0, description="Multiplies the similarities before the softmax.")
    from_prototypes: bool = Field(True, description="Start at the prototypes, not at random.")
    similarity: Literal["cosine", "dot", "distance"] = Field(
        "cosine", description="How an embedding meets a class's weights. `dot` has a bias too."
    )
    entropy: float = Field(0, ge=0, description="The weight of the queries' mean entropy.")

    @property
    def transductive(self) -> bool:
        return self.entropy > 0


def classify(episodes: Episodes, options: Options) -> Tensor:
    import torch
    from torch.nn.functional import pad

    from transferlab.methods.fewshot.head import SoftmaxHead, adam

    support, queries = episodes.support(), episodes.queries()
    weights = episodes.class_means(support)
    if not options.from_prototypes:  # one small start for all episodes, whatever their batch
        start = torch.randn(weights.shape[1:], generator=torch.Generator().manual_seed(0))
        weights = 0.1 * unit(start).to(weights).expand_as(weights)
    elif options.similarity == "dot":
        weights = unit(weights)
    if options.similarity == "dot":  # the bias is the weight of a constant feature
        support, queries = pad(support, (0, 1), value=1), pad(queries, (0, 1), value=1)
        weights = pad(weights, (0, 1))
    loss = options.similarity, options.scale, options.entropy
    head = SoftmaxHead(support, episodes.membership(), queries, *loss)
    weights = adam(weights, head.gradient, options.steps, options.learning_rate)
    return head.logits(weights, queries).mT
