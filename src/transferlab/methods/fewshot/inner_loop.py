"""The inner loop of MAML and ANIL: gradient descent on a support set, which can be differentiated.

The head scores unit embeddings and starts at zero (Kao et al. 2022), so one encoder serves any
number of ways, and the order of the classes does not matter.
"""

import torch
from torch import Tensor, nn
from torch.func import functional_call

from transferlab.methods.fewshot.episode import unit
from transferlab.methods.fewshot.held_statistics import HeldStatistics
from transferlab.methods.fewshot.options import HeadLoop, NetworkLoop


def adapted_head(support: Tensor, membership: Tensor, options: HeadLoop) -> Tensor:
    """(..., support images, dimensions), (ways, support images) -> (..., ways, dimensions)"""
    head = support.new_zeros(*support.shape[:-2], len(membership), support.shape[-1])
    for _ in range(options.inner_steps):
        head = _head_step(head, support, membership, options)
    return head


def _head_step(head: Tensor, support: Tensor, membership: Tensor, options: HeadLoop) -> Tensor:
    return head - options.head_rate * _errors(head, support, membership) @ support


def _errors(head: Tensor, support: Tensor, membership: Tensor) -> Tensor:
    """The gradient at the logits of the sum of each class's mean cross-entropy.

    A step of the head is thus as long at any number of ways and shots.
    """
    shots = membership.sum(dim=1) @ membership
    return ((head @ support.mT).softmax(dim=-2) - membership) / shots


def adapted_logits(
    encoder: nn.Module,
    support: Tensor,
    membership: Tensor,
    queries: Tensor,
    options: NetworkLoop,
    second_order: bool = False,
) -> Tensor:
    """(queries, ways), after the inner steps on the encoder and a new head.

    Batch-norm's statistics are fixed throughout: the stored ones or, while the encoder is in
    training, those of the support images before any step.
    """
    layers, weights = HeldStatistics(), dict[str, Tensor](encoder.named_parameters())

    def embed(images: Tensor) -> Tensor:
        with layers:
            return unit(functional_call(encoder, weights, images))

    # Behind a head of zeros the encoder has no gradient, so two steps share one forward pass.
    embeddings = embed(support)
    head = embeddings.new_zeros(len(membership), embeddings.shape[1])
    head = _head_step(head, embeddings, membership, options)
    for step in range(1, options.inner_steps):
        if step > 1:
            embeddings = embed(support)
        descent = -options.inner_rate / len(head) * _errors(head, embeddings, membership).T @ head
        with layers.as_constants():
            moves = torch.autograd.grad(
                embeddings, list(weights.values()), descent, encoder.training, second_order
            )
        weights = {name: weights[name] + move for name, move in zip(weights, moves, strict=True)}
        head = _head_step(head, embeddings, membership, options)
    with torch.set_grad_enabled(encoder.training):
        return embed(queries) @ (head if second_order else head.detach()).T
