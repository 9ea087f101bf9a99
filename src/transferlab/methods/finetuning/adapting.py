"""What the deep methods with no target labels have in common, so that each is only its loss."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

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

    from transferlab.methods.finetuning.network import Seen


class DeepAdaptingOptions(NetworkMethodOptions):
    family: ClassVar[str] = "adaptation"

    blocks: Blocks = Field(0, description=BLOCKS)
    bottleneck: int = Field(256, ge=1, description=BOTTLENECK)
    batch: int = Field(32, ge=2, description=BATCH)
    smoothing: float = Field(0, ge=0, lt=1, description=SMOOTHING)

    @property
    def transductive(self) -> bool:
        return True

    @property
    def uses_target_labels(self) -> bool:
        return False


def source_and_target(problem: Problem) -> tuple[Problem, Matrix]:
    """The labelled target rows serve only if there are no others."""
    if problem.unlabelled is not None and problem.unlabelled.shape[0]:
        problem = problem.rows(~problem.is_target)
    source, target = base.source_and_target(problem)
    if min(len(source.labels), target.shape[0]) < 2:
        raise Declined("it needs at least two rows of each domain")
    return source, target


def adapt(
    problem: Problem,
    options: DeepAdaptingOptions,
    further_loss: Callable[["Seen", "Seen", float], "Tensor"],
    helper: "nn.Module | None" = None,
) -> FittedNetwork:
    """Add a loss of a source batch, a target batch and the share of the steps that are done.

    The first weights and the source's batches are those of `source-only`. `helper` is trained too.
    """
    from transferlab.methods.finetuning.fitting import (
        Pool,
        Step,
        new_network,
        optimise,
        supervised_loss,
    )

    source, target = source_and_target(problem)
    weights = source.even_weights()
    network = new_network(source, weights, options)
    supervised = supervised_loss(network, source, options)

    def loss(step: Step) -> "Tensor":
        return supervised(step) + further_loss(step.seen[0], step.seen[1], step.progress)

    pools = Pool(source.features, weights), Pool.even(target)
    optimise(network, pools, loss, options, problem.random_state, helper)
    return FittedNetwork.of(network)


def entropy(chances: "Tensor") -> "Tensor":
    return -(chances * (chances + 1e-6).log()).sum(dim=-1)
