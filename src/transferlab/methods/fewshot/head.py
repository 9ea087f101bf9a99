"""A softmax layer for each episode in a batch, with its gradient written out.

The layers are so small that autograd's bookkeeping would cost more than the arithmetic.
Logits are laid out (episodes, ways, images), which makes the softmax over ways vectorise well.
"""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

Similarity = Literal["cosine", "dot", "distance"]


class Head:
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
        self._squares = self._columns.square().sum(dim=1, keepdim=True)
        self._membership = membership
        self._similarity = similarity
        self._scale = scale
        self._entropy = entropy

    def logits(self, weights: Tensor, points: Tensor) -> Tensor:
        """Weights (episodes, ways, dimensions) and points (episodes, images, dimensions)."""
        if self._similarity == "distance":
            return -self._scale * torch.cdist(weights, points)
        products = weights @ points.mT
        if self._similarity == "cosine":
            products = products / weights.norm(dim=-1, keepdim=True)
        return self._scale * products

    def gradient(self, weights: Tensor) -> Tensor:
        products = torch.bmm(weights, self._columns)
        if self._similarity == "dot":
            return torch.bmm(self._slopes(products.mul_(self._scale)), self._points)
        lengths = torch.linalg.vector_norm(weights, dim=-1, keepdim=True)
        if self._similarity == "cosine":
            cosines = products.div_(lengths)
            slopes = self._slopes(cosines * self._scale).div_(lengths)
            pull = (slopes * cosines).sum(dim=-1, keepdim=True).div_(lengths)
        else:
            squares = products.mul_(-2).add_(self._squares).add_(lengths.square_())
            # A point that lies on its weight vector, within rounding, has no direction to pull in.
            distances = squares.clamp_(min=0).sqrt_()
            slopes = self._slopes(distances * -self._scale)
            slopes.div_(torch.threshold_(distances, 2e-3, torch.inf))
            pull = slopes.sum(dim=-1, keepdim=True)
        return torch.bmm(slopes, self._points).addcmul_(pull, weights, value=-1)

    def _slopes(self, logits: Tensor) -> Tensor:
        """The loss's derivative by the similarities."""
        count = self._membership.shape[1]
        if not self._entropy:
            return logits.softmax(dim=1).sub_(self._membership).mul_(self._scale / count)
        logs = logits.log_softmax(dim=1)
        chances = logs.exp()
        slopes = logs.mul_(chances)
        slopes.addcmul_(chances, slopes.sum(dim=1, keepdim=True), value=-1)
        slopes.mul_(-self._entropy * self._scale / (logits.shape[2] - count))
        slopes[..., :count] = (chances[..., :count] - self._membership) * (self._scale / count)
        return slopes


def adam(start: Tensor, gradient: Callable[[Tensor], Tensor], steps: int, rate: float) -> Tensor:
    weights = start.contiguous().clone()
    mean, variance = torch.zeros_like(weights), torch.zeros_like(weights)
    for step in range(1, steps + 1):
        slope = gradient(weights)
        mean.lerp_(slope, 0.1)
        variance.lerp_(slope.square_(), 0.001)
        correction = (1 - 0.999**step) ** 0.5
        spread = torch.sqrt(variance, out=slope).add_(1e-8 * correction)
        weights.addcdiv_(mean, spread, value=-rate * correction / (1 - 0.9**step))
    return weights
