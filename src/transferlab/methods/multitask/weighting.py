"""Loss weightings: how the tasks' losses become one gradient. Each is a small class."""

from importlib import import_module

import torch
from torch import Tensor, nn

from transferlab.errors import TransferlabError
from transferlab.methods.multitask.options import plug_in_module


class LossWeighting(nn.Module):
    """The plain sum. A subclass's parameters are trained, and checkpointed, with the network.

    Args:
        tasks: How many there are.

    Example:
        >>> class Weighting(LossWeighting):
        ...     def backward(self, losses, features, heads):
        ...         losses.max().backward()
        >>> losses = torch.tensor([1.0, 3.0], requires_grad=True)
        >>> Weighting(2).backward(losses, losses, nn.ModuleList())
        >>> losses.grad
        tensor([0., 1.])
    """

    def __init__(self, tasks: int) -> None:
        super().__init__()

    def backward(self, losses: Tensor, features: Tensor, heads: nn.Module) -> None:
        """Set every gradient.

        Args:
            losses: Each task's, times its fixed weight; 0 if the batch has none of its labels.
            features: The trunk's output, from which the losses were computed.
            heads: The layers between the features and the losses.
        """
        losses.sum().backward()


class UncertaintyWeighting(LossWeighting):
    """Divides each loss by its task's learned variance (Kendall, Gal and Cipolla 2018)."""

    def __init__(self, tasks: int) -> None:
        super().__init__(tasks)
        self.log_variances = nn.Parameter(torch.zeros(tasks))

    def backward(self, losses: Tensor, features: Tensor, heads: nn.Module) -> None:
        # A batch that lacks a task's labels says nothing about its variance.
        logs = self.log_variances * (losses != 0)
        (losses * torch.exp(-logs) + logs).sum().backward()


class UPGradWeighting(LossWeighting):
    """Resolves conflicts among the tasks' gradients at the features (Quinton and Rey 2024)."""

    def backward(self, losses: Tensor, features: Tensor, heads: nn.Module) -> None:
        try:
            from torchjd.aggregation import UPGrad
        except ImportError as error:
            raise TransferlabError(
                "weighting: balanced needs the `balancing` extra (TorchJD)"
            ) from error
        gradients = [torch.autograd.grad(loss, features, retain_graph=True)[0] for loss in losses]
        losses.sum().backward(inputs=list(heads.parameters()))
        # UPGrad averages; the other weightings add.
        combined = len(gradients) * UPGrad()(torch.stack([g.flatten() for g in gradients]))
        features.backward(combined.view(features.shape))


WEIGHTINGS = {
    "fixed": LossWeighting,
    "uncertainty": UncertaintyWeighting,
    "balanced": UPGradWeighting,
}


def weighting_named(name: str) -> type[LossWeighting]:
    """One of ours, or the class `Weighting` of a file in the study folder's `methods/`."""
    kind = WEIGHTINGS.get(name) or import_module(plug_in_module(name)).Weighting
    if not issubclass(kind, LossWeighting):
        raise TransferlabError(f"the class Weighting of {name} must extend LossWeighting")
    return kind
