"""The training loop of deep domain adaptation, so that each such method is only its loss."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pydantic import Field

from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation import base
from transferlab.methods.finetuning.fitted import FittedNetwork
from transferlab.methods.finetuning.options import (
    BATCH,
    BLOCKS,
    BOTTLENECK,
    SMOOTHING,
    Blocks,
    NetworkMethodOptions,
)
from transferlab.methods.problem import Declined, Problem

if TYPE_CHECKING:
    from torch import Tensor, nn

    from transferlab.methods.finetuning.network import ForwardPass


class DeepAdaptingOptions(base.WithoutTargetLabels, NetworkMethodOptions):
    blocks: Blocks = Field(0, description=BLOCKS)
    bottleneck: int = Field(256, ge=1, description=BOTTLENECK)
    batch: int = Field(32, ge=2, description=BATCH)
    smoothing: float = Field(0, ge=0, lt=1, description=SMOOTHING)


def source_and_target(problem: Problem) -> tuple[Problem, Matrix]:
    """The source, and the unlabelled target rows; or, if there are none, the labelled ones."""
    if problem.unlabelled is not None and problem.unlabelled.shape[0]:
        problem = problem.rows(~problem.is_target)
    source, target = base.source_and_target(problem)
    if min(len(source.labels), target.shape[0]) < 2:
        raise Declined("it needs at least two rows of each domain")
    return source, target


def adapt(
    problem: Problem,
    options: DeepAdaptingOptions,
    further_loss: Callable[["ForwardPass", "ForwardPass", float], "Tensor"],
    auxiliary: "nn.Module | None" = None,
) -> FittedNetwork:
    """Train a network on the source's labels and a `further_loss` that needs none.

    That loss is given a source batch, a target batch and the share of the steps that are done.
    An `auxiliary` module, such as a discriminator, is trained too. The initial weights and the
    source's batches are those of `source-only`.
    """
    from transferlab.methods.finetuning.fitting import (
        TrainingStep,
        WeightedSampler,
        new_network,
        optimise,
        supervised_loss,
    )

    source, target = source_and_target(problem)
    weights = source.even_weights()
    network = new_network(source, weights, options)
    supervised = supervised_loss(network, source, options)

    def loss(step: TrainingStep) -> "Tensor":
        return supervised(step) + further_loss(step.passes[0], step.passes[1], step.progress)

    samplers = WeightedSampler(source.features, weights), WeightedSampler.even(target)
    optimise(network, samplers, loss, options, problem.random_state, auxiliary)
    return FittedNetwork.of(network)


def entropy(probabilities: "Tensor") -> "Tensor":
    return -(probabilities * (probabilities + 1e-6).log()).sum(dim=-1)
