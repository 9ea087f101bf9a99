"""The inner loop of MAML and ANIL: gradient descent on a support set, which can be differentiated.

The head scores unit embeddings and starts at zero (Kao et al. 2022), so one encoder serves any
number of ways, and the order of the classes does not matter.
"""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from transferlab.methods.fewshot.episode import unit
from transferlab.methods.fewshot.options import HeadLoop, NetworkLoop


def adapted_head(support: Tensor, membership: Tensor, options: HeadLoop) -> Tensor:
    """(..., support images, dimensions), (ways, support images) -> (..., ways, dimensions)"""
    head = support.new_zeros(*support.shape[:-2], len(membership), support.shape[-1])
    for _ in range(options.inner_steps):
        head = _head_step(head, support, membership, options)
    return head


def _head_step(head: Tensor, support: Tensor, membership: Tensor, options: HeadLoop) -> Tensor:
    return head - options.head_rate * _logit_gradients(head, support, membership) @ support


def _logit_gradients(head: Tensor, support: Tensor, membership: Tensor) -> Tensor:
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
        descent = (
            -options.inner_rate
            / len(head)
            * _logit_gradients(head, embeddings, membership).T
            @ head
        )
        with layers.as_constants():
            moves = torch.autograd.grad(
                embeddings, list(weights.values()), descent, encoder.training, second_order
            )
        weights = {name: weights[name] + move for name, move in zip(weights, moves, strict=True)}
        head = _head_step(head, embeddings, membership, options)
    with torch.set_grad_enabled(encoder.training):
        return embed(queries) @ (head if second_order else head.detach()).T


class HeldStatistics(TorchFunctionMode):
    """Within this `with` block, each batch-norm layer reuses the statistics of its first batch.

    That is the support set, so no query affects another. A network in evaluation mode goes on using
    its running statistics.
    """

    def __init__(self) -> None:
        super().__init__()
        self._held: dict[Tensor, Tensor] = {}
        self.are_constants = False

    @contextmanager
    def as_constants(self) -> Iterator[None]:
        """Gradients taken meanwhile do not pass through the statistics."""
        self.are_constants = True
        yield
        self.are_constants = False

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: Any,
        arguments: Sequence[Any] = (),
        keywords: Any = None,
    ) -> Any:
        if function is functional.batch_norm and keywords["training"]:
            return self._batch_norm(*arguments, **keywords)
        return function(*arguments, **keywords or {})

    def _batch_norm(
        self,
        maps: Tensor,
        stored_mean: Tensor,
        stored_variance: Tensor,
        *,
        weight: Tensor,
        bias: Tensor,
        momentum: float,
        eps: float,
        **_: Any,
    ) -> Tensor:
        if stored_mean not in self._held:
            mean = maps.mean(dim=(0, 2, 3))
            variance = (maps - mean[:, None, None]).square().mean(dim=(0, 2, 3))
            stored_mean.lerp_(mean.detach(), momentum)
            stored_variance.lerp_(variance.detach(), momentum)
            statistics = torch.stack([mean, (variance + eps).rsqrt()])
            self._held[stored_mean] = _Gate.apply(statistics, self)  # type: ignore[no-untyped-call]
        mean, inverse_deviation = self._held[stored_mean]
        scale = weight * inverse_deviation
        return maps.mul(scale[:, None, None]).add((bias - mean * scale)[:, None, None])


class _Gate(torch.autograd.Function):
    """The identity, which stops gradients while the statistics are constants."""

    @staticmethod
    def forward(context: Any, statistics: Tensor, layers: HeldStatistics) -> Tensor:
        # A strong reference would close a cycle through the graph, which is then never freed.
        context.layers = weakref.ref(layers)
        return statistics.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        layers = context.layers()
        return None if layers is not None and layers.are_constants else gradient, None
