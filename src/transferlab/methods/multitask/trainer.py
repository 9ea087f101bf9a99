"""One trainer for pseudo-tasks and multi-task learning: a trunk, and a head for each task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from transferlab.errors import TransferlabError
from transferlab.methods.multitask.options import Training, Weighting
from transferlab.methods.multitask.stopping import should_stop
from transferlab.methods.muon import Muon
from transferlab.methods.networks import channels_last, mixed_precision
from transferlab.methods.training import Checkpoints, train

Batch = tuple[Tensor, Mapping[str, Tensor]]
"""Images, and each task's targets. A task may have targets for the first images only."""

CHECKS = 25


@dataclass(frozen=True)
class Task:
    head: nn.Module
    """Maps the trunk's features to the task's outputs."""
    loss: Callable[[Tensor, Tensor], Tensor]
    weight: float = 1.0
    may_stop: bool = False


class Network(nn.Module):
    stopped_at: Tensor
    """The step at which each task stopped shaping the trunk, or 0."""
    curves: Tensor
    """(checks, tasks, training then validation loss)"""
    recent: Tensor

    def __init__(self, trunk: nn.Module, tasks: Mapping[str, Task]) -> None:
        super().__init__()
        self.trunk, self.tasks = trunk, dict(tasks)
        self.heads = nn.ModuleList(task.head for task in tasks.values())
        self.log_variances = nn.Parameter(torch.zeros(len(tasks)))
        # Buffers, so that a checkpoint holds the state of early stopping too.
        self.register_buffer("stopped_at", torch.zeros(len(tasks), dtype=torch.long))
        self.register_buffer("curves", torch.full((CHECKS, len(tasks), 2), torch.nan))
        self.register_buffer("recent", torch.zeros(len(tasks)))

    def losses(self, features: Tensor, targets: Mapping[str, Tensor]) -> Tensor:
        found = []
        for (name, task), stopped in zip(self.tasks.items(), self.stopped_at.tolist(), strict=True):
            # A stopped task's head goes on learning, from what the trunk still shows of it.
            own = (features.detach() if stopped else features)[: len(targets[name])]
            found.append(task.loss(task.head(own), targets[name]))
        return torch.stack(found)

    @torch.no_grad()
    def features(self, images: Tensor) -> Tensor:
        self.eval()
        return torch.cat([self.trunk(batch) for batch in images.split(128)])

    @torch.no_grad()
    def predict(self, images: Tensor) -> dict[str, Tensor]:
        features = self.features(images)
        return {name: task.head(features) for name, task in self.tasks.items()}


def train_tasks(
    network: Network,
    draw: Callable[[np.random.Generator], Batch],
    settings: Training,
    weighting: Weighting,
    seed: int,
    device: str = "cpu",
    validation: Batch | None = None,
    checkpoints: Checkpoints | None = None,
) -> Tensor:
    """Train in place, and return each task's loss at each step."""
    channels_last(network, device)
    weights = torch.tensor([task.weight for task in network.tasks.values()], device=device)
    interval = -(-settings.steps // CHECKS)

    def backward(step: int) -> Tensor:
        images, targets = draw(np.random.default_rng([seed, step]))
        with mixed_precision(settings.precision, images.device):
            features = network.trunk(images)
        features = features.float()
        losses = network.losses(features, targets)
        for name, loss in zip(network.tasks, losses.tolist(), strict=True):
            if not np.isfinite(loss):
                raise TransferlabError(f"the loss of task {name} became {loss} at step {step}")
        if weighting == "uncertainty":  # Kendall, Gal and Cipolla 2018
            variances = network.log_variances
            (weights * losses * torch.exp(-variances) + variances).sum().backward()
        elif weighting == "balanced":
            _balanced_backward(weights * losses, features, network)
        else:
            (weights @ losses).backward()
        network.recent += losses.detach() / interval
        if validation and (step + 1) % interval == 0:
            _check(network, validation, step // interval, step + 1)
        return losses

    # Muon suits neither the heads nor the first layer, which reads pixels.
    matrices = [matrix for matrix in network.trunk.parameters() if matrix.ndim > 1][1:]
    optimiser = partial(Muon, matrices if settings.optimiser == "muon" else [])
    rate, decay = settings.learning_rate, settings.weight_decay
    return train(
        network, backward, settings.steps, rate, decay, seed, checkpoints, optimiser_type=optimiser
    )


def _balanced_backward(losses: Tensor, features: Tensor, network: Network) -> None:
    """Resolve the conflicts among the tasks' gradients at the features, then go back once."""
    try:
        from torchjd.aggregation import UPGrad
    except ImportError as error:
        raise TransferlabError(
            "weighting: balanced needs the `balancing` extra (TorchJD)"
        ) from error
    gradients = [torch.autograd.grad(loss, features, retain_graph=True)[0] for loss in losses]
    losses.sum().backward(inputs=list(network.heads.parameters()))
    # UPGrad averages; the other weightings add.
    combined = len(gradients) * UPGrad()(torch.stack([g.flatten() for g in gradients]))
    features.backward(combined.view(features.shape))


@torch.no_grad()
def _check(network: Network, validation: Batch, check: int, step: int) -> None:
    network.eval()
    held_out = network.losses(network.trunk(validation[0]), validation[1])
    network.train()
    network.curves[check] = torch.stack([network.recent, held_out], dim=1)
    network.recent.zero_()
    for index, task in enumerate(network.tasks.values()):
        training, validated = network.curves[: check + 1, index].T.tolist()
        if task.may_stop and not network.stopped_at[index] and should_stop(training, validated):
            network.stopped_at[index] = step
