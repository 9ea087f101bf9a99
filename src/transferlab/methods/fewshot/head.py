"""A softmax layer for each episode in a batch, with its gradient written out.

The layers are so small that autograd's bookkeeping would cost more than the arithmetic.
Logits are laid out (episodes, ways, images), which makes the softmax over ways vectorise well.
"""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import pad

Similarity = Literal["cosine", "dot", "distance"]


class SoftmaxHead:
    """The loss is the support's cross-entropy plus `entropy` × the queries' mean entropy."""

    def __init__(
        self,
        support: Tensor,
        membership: Tensor,
        queries: Tensor,
        similarity: Similarity,
        scale: float,
        entropy: float,
    ) -> None:
        self._points = torch.cat([support, queries], dim=1) if entropy else support
        self._columns = self._points.mT.contiguous()
        self._similarity, self._scale, self._entropy = similarity, scale, entropy
        self._count, self._zero = support.shape[1], support.new_zeros(())
        query_count = self._points.shape[1] - self._count
        self._targets = pad(membership, (0, query_count))
        self._is_support = self._targets.sum(dim=0)
        self._negated_targets = -self._targets
        self._query_weights = (1 - self._is_support) * (entropy * self._count / max(query_count, 1))
        if similarity == "distance":
            self._squares = torch.linalg.vector_norm(self._points, dim=-1).square_()[:, None]

    def logits(self, weights: Tensor, points: Tensor) -> Tensor:
        """Weights (episodes, ways, dimensions) and points (episodes, images, dimensions)."""
        if self._similarity == "distance":
            return -self._scale * torch.cdist(weights, points)
        products = weights @ points.mT
        if self._similarity == "cosine":
            products = products / weights.norm(dim=-1, keepdim=True)
        return self._scale * products

    def gradient(self, weights: Tensor) -> Tensor:
        points, scale = self._points, self._scale
        share = scale / self._count
        if self._similarity == "dot":
            return self._product(
                self._logit_gradients(self._product(weights, self._columns, scale)), points, share
            )
        lengths = torch.linalg.vector_norm(weights, dim=-1, keepdim=True)
        if self._similarity == "cosine":
            inverses = lengths.reciprocal_()
            units = weights * inverses
            gradients = self._logit_gradients(self._product(units, self._columns, scale))
            by_units = self._product(gradients, points, share)
            along = (by_units * units).sum(dim=-1, keepdim=True)
            return by_units.addcmul_(along, units, value=-1).mul_(inverses)
        squares = (self._squares + lengths.square_()).baddbmm_(weights, self._columns, alpha=-2)
        # A point that lies on its weight vector, within rounding, has no direction to pull in.
        inverses = torch.threshold(squares, 4e-6, torch.inf).rsqrt_()
        logits = torch.addcmul(self._zero, squares, inverses, value=-scale, out=squares)
        gradients = self._logit_gradients(logits).mul_(inverses)
        pulled = weights * gradients.sum(dim=-1, keepdim=True)
        return pulled.baddbmm_(gradients, points, beta=-share, alpha=share)

    def _product(self, left: Tensor, right: Tensor, factor: float) -> Tensor:
        """factor × left @ right, in one pass."""
        return torch.baddbmm(self._zero, left, right, beta=0, alpha=factor)

    def _logit_gradients(self, logits: Tensor) -> Tensor:
        """The loss's derivative by the logits, times the support's size. It overwrites them."""
        probabilities = logits.softmax(dim=1)
        if not self._entropy:
            return probabilities.sub_(self._targets)
        # An entropy's derivative is p × (expected logit − logit), which needs no logarithm.
        weighted = logits.mul_(probabilities)
        expected = weighted.sum(dim=1, keepdim=True)
        gradients = torch.addcmul(
            self._negated_targets, weighted, self._query_weights, value=-1, out=weighted
        )
        return gradients.addcmul_(
            probabilities, self._is_support.addcmul(expected, self._query_weights)
        )


@torch.inference_mode()
def adam(start: Tensor, gradient: Callable[[Tensor], Tensor], steps: int, rate: float) -> Tensor:
    """Adam, by the kernel behind `Adam(fused=True)`, whose bookkeeping costs more than a step."""
    weights = start.contiguous().clone()
    mean, variance = torch.zeros_like(weights), torch.zeros_like(weights)
    for step in torch.arange(1.0, steps + 1, device=weights.device):
        torch._fused_adam_(
            [weights],
            [gradient(weights)],
            [mean],
            [variance],
            [],
            [step],
            lr=rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
    return weights
