"""Running a network several times with the batch-norm statistics of the first time."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class HeldStatistics(TorchFunctionMode):
    """A `with` block. Outside training, batch-norm keeps its stored statistics as ever."""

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
    @staticmethod
    def forward(context: Any, statistics: Tensor, layers: HeldStatistics) -> Tensor:
        # A strong reference would close a cycle through the graph, which is then never freed.
        context.layers = weakref.ref(layers)
        return statistics.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        layers = context.layers()
        return None if layers is not None and layers.are_constants else gradient, None
