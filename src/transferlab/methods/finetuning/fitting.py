"""Training a network: first its head alone, then with the backbone. A method gives the loss."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from transferlab.errors import TransferlabError
from transferlab.features.matrix import Matrix
from transferlab.methods.finetuning.network import (
    ROWS_AT_ONCE,
    ForwardPass,
    TrainableNetwork,
    seeded,
)
from transferlab.methods.finetuning.options import NetworkSettings
from transferlab.methods.problem import Problem
from transferlab.methods.training import train

HEAD_BATCH = 64
WEIGHT_DECAY = 0.01
# A head that is already trained should not run ahead of the backbone.
HEAD_SLOWING = 0.1


@dataclass(frozen=True)
class WeightedSampler:
    """Draws batches of rows, each row in proportion to its weight."""

    rows: Matrix
    weights: np.ndarray

    @classmethod
    def even(cls, rows: Matrix) -> "WeightedSampler":
        return cls(rows, np.ones(rows.shape[0]))

    @property
    def size(self) -> int:
        """The effective sample size (Kish 1965), which is the length of an epoch."""
        return round(float(self.weights.sum() ** 2 / (self.weights**2).sum()))

    def batches(self, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        """By systematic sampling: with equal weights, every row comes once in an epoch."""
        size, epoch, waiting = min(size, len(self.weights)), self.size, np.empty(0, int)
        ends = self.weights.cumsum()[:-1] * (epoch / self.weights.sum())
        while True:
            while len(waiting) < size:
                drawn = ends.searchsorted(np.arange(epoch) + random.random(), side="right")
                waiting = np.r_[waiting, random.permutation(drawn)]
            yield waiting[:size]
            waiting = waiting[size:]


@dataclass(frozen=True)
class TrainingStep:
    """What a loss is given."""

    number: int
    steps: int
    rows: list[np.ndarray]
    """The indices of each sampler's batch."""
    passes: list[ForwardPass]
    """The network's forward pass on each of those batches."""
    full_pass: Callable[[int], ForwardPass]
    """A forward pass without gradients on every row of the sampler with that number."""

    @property
    def progress(self) -> float:
        return self.number / self.steps


Loss = Callable[[TrainingStep], Tensor]


def new_network(
    problem: Problem, weights: np.ndarray, settings: NetworkSettings
) -> TrainableNetwork:
    """Untrained, and scaled to the problem's features and labels."""
    shape = settings.blocks, settings.lora, settings.bottleneck, problem.target.width
    network = TrainableNetwork(problem.features, *shape, problem.random_state)
    features = network.frozen_features(problem.features)
    shares = features.new_tensor(weights / weights.sum())
    network.head.centre.copy_(shares @ features)
    variance = float((shares @ (features - network.head.centre) ** 2).mean())
    # Rows that are all alike differ from their centre by rounding alone.
    network.head.spread.fill_(variance**0.5 if variance > 1e-12 else 1.0)
    if not problem.target.is_categorical:
        encoded = problem.target.encode(problem.labels)
        network.numeric, network.level = True, np.average(encoded, 0, weights)
        squares = ((encoded - network.level) ** 2).mean(axis=1)
        network.unit = float(np.average(squares, weights=weights)) ** 0.5 or 1.0
    return network


def supervised_loss(network: TrainableNetwork, problem: Problem, settings: NetworkSettings) -> Loss:
    """Cross-entropy or squared error, on the first sampler, which must hold the problem's rows."""
    if problem.target.is_categorical:
        labels = torch.tensor(problem.labels, dtype=torch.long, device=network.device)
        cost = partial(nn.functional.cross_entropy, label_smoothing=settings.smoothing)
        return lambda step: cost(step.passes[0].outputs, labels[step.rows[0]])
    encoded = problem.target.encode(problem.labels)
    numbers = network.head.centre.new_tensor((encoded - network.level) / network.unit)
    return lambda step: nn.functional.mse_loss(step.passes[0].outputs, numbers[step.rows[0]])


def train_supervised(
    problem: Problem,
    weights: np.ndarray,
    settings: NetworkSettings,
    start: TrainableNetwork | None = None,
) -> TrainableNetwork:
    network = start or new_network(problem, weights, settings)
    loss = supervised_loss(network, problem, settings)
    optimise(
        network, [WeightedSampler(problem.features, weights)], loss, settings, problem.random_state
    )
    return network


def optimise(
    network: TrainableNetwork,
    samplers: Sequence[WeightedSampler],
    loss: Loss,
    settings: NetworkSettings,
    seed: int,
    auxiliary: nn.Module | None = None,
) -> None:
    """Train the head on frozen features, and then with the backbone (LP-FT; Kumar et al. 2022).

    `auxiliary` is trained with the head. Epochs are counted on the first sampler.
    """
    heads = nn.ModuleList([network.head, auxiliary or nn.Identity()]).to(network.device)
    rates = _head_rates(network, heads, samplers[0], settings.head_rate)
    run = partial(_run, network, samplers, seed)
    if network.backbone is None or settings.probe_first:
        fixed = [torch.cat(list(network.feature_batches(sampler.rows))) for sampler in samplers]
        run(
            lambda sampler, rows: fixed[sampler][rows],
            loss,
            rates,
            settings.steps_of_head,
            HEAD_BATCH,
        )
        rates = {weights: rate * HEAD_SLOWING for weights, rate in rates.items()}
    if network.backbone is None:
        return
    trained = [weights for weights in network.backbone.parameters() if weights.requires_grad]
    network.backbone.has_changed = True
    with network.failures_explained():
        run(
            lambda sampler, rows: network.features(samplers[sampler].rows[rows]),
            _with_l2_sp(loss, trained, settings.l2_sp) if settings.l2_sp else loss,
            rates | dict.fromkeys(trained, settings.backbone_rate),
            settings.epochs * math.ceil(samplers[0].size / settings.batch),
            settings.batch,
        )


def _head_rates(
    network: TrainableNetwork, heads: nn.Module, sampler: WeightedSampler, rate: float
) -> dict[nn.Parameter, float]:
    """Each layer's learning rate, such that a step moves its outputs by about `rate`.

    Adam moves every weight alike, so the outputs move by the L1 norm of the layer's inputs.
    """
    head, some = network.head, sampler.rows[:: math.ceil(sampler.rows.shape[0] / HEAD_BATCH)]
    first = head.bottleneck[0] if network.bottleneck else head.last
    sizes = {first: float(head.standardised(network.frozen_features(some)).abs().sum(1).mean())}
    return {
        weights: rate / (1 + sizes.get(layer, layer.get_parameter("weight").shape[-1]))
        for layer in heads.modules()
        for weights in layer.parameters(recurse=False)
        if weights.requires_grad
    }


def _with_l2_sp(loss: Loss, trained: list[nn.Parameter], strength: float) -> Loss:
    """With a penalty on the distance from the starting weights (Li, Grandvalet, Davoine 2018)."""
    pairs = [(weights, weights.detach().clone()) for weights in trained]
    return lambda step: loss(step) + strength * sum((w - w0).square().sum() for w, w0 in pairs)


def _run(
    network: TrainableNetwork,
    samplers: Sequence[WeightedSampler],
    seed: int,
    features: Callable[[int, np.ndarray], Tensor],
    loss: Loss,
    rates: dict[nn.Parameter, float],
    steps: int,
    batch: int,
) -> None:
    draws = [
        sampler.batches(batch, np.random.default_rng([seed, n]))
        for n, sampler in enumerate(samplers)
    ]

    @torch.no_grad()
    def full_pass(sampler: int) -> ForwardPass:
        every = np.arange(len(samplers[sampler].weights))
        parts = np.array_split(every, math.ceil(len(every) / ROWS_AT_ONCE))
        return network.head.forward(torch.cat([features(sampler, rows) for rows in parts]))

    def backward(number: int) -> Tensor:
        rows = list(map(next, draws))
        passes = [network.head(features(sampler, drawn)) for sampler, drawn in enumerate(rows)]
        value = loss(TrainingStep(number, steps, rows, passes, full_pass))
        if not value.isfinite():
            raise TransferlabError("a network's training diverged; lower its learning rates")
        # No gradient may reach a layer that the shared encoder owns.
        value.backward(inputs=list(rates))
        return value

    with seeded(seed):
        train(nn.ParameterList(rates), backward, steps, 1.0, WEIGHT_DECAY, seed, factors=rates)
