"""Muon (Jordan et al. 2024): momentum whose matrix has all its singular values brought near 1.

Every direction of a layer then learns at the same pace. Steps are scaled to the size of AdamW's
(Liu et al. 2025), so both take the same rate. `torch.optim.Muon` refuses convolutions, and
computes in bfloat16, which many processors only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
ITERATIONS = 4
POLYNOMIAL = (3.4445, -4.775, 2.0315)
SIZE_OF_AN_ADAM_STEP = 0.2


class Muon(torch.optim.AdamW):
    """All parameters but `matrices` are left to AdamW."""

    def __init__(self, matrices: Iterable[Tensor], *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._matrices = set(matrices)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights in self._matrices and weights.grad is not None:
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(self._direction(weights, weights.grad), alpha=group["lr"])
                    weights.grad = None
        return super().step(closure)

    def _direction(self, weights: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weights]
        if not state:
            # AdamW looks for `step` in every state that it loads.
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
        matrix = orthogonalise(ahead.flatten(1))
        return matrix.mul(SIZE_OF_AN_ADAM_STEP * max(matrix.shape) ** 0.5).reshape(weights.shape)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Roughly U Vᵀ of the matrix's singular value decomposition, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix
