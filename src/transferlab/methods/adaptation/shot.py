"""Source hypothesis transfer (Liang, Hu and Feng 2020).

The source's last layer is frozen, and the target's rows alone train what lies beneath: each answer
should be sure, the answers should vary, and they should agree with the nearest class centroid.
The second aim assumes that the target's classes are even.
"""

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.methods.finetuning.adapting import DeepAdaptingOptions, entropy, source_and_target
from transferlab.methods.finetuning.fitted import FittedNetwork
from transferlab.methods.problem import Problem

if TYPE_CHECKING:
    from torch import Tensor


class Options(DeepAdaptingOptions):
    settled: ClassVar[str] = "the paper's weights; the training on other data sets"

    diversity: float = Field(1, ge=0, description="The weight of the pull towards even classes.")
    guesses: float = Field(0.3, ge=0, description="The weight of the centroids' labels.")
    rounds: int = Field(
        15, ge=1, description="How often those are made anew, at most once an epoch."
    )
    slowing: float = Field(0.1, gt=0, description="Its `head_rate` on the target is times this.")


def fit(problem: Problem, options: Options) -> FittedNetwork:
    from torch.nn.functional import cross_entropy

    from transferlab.methods.finetuning.fitting import Pool, Step, learn_labels, optimise

    problem.require(ClassTarget)
    source, target = source_and_target(problem)
    network = learn_labels(source, source.even_weights(), options)
    network.head.last.requires_grad_(False)
    labels: Tensor

    def loss(step: Step) -> "Tensor":
        nonlocal labels
        (rows,), (seen,) = step.rows, step.seen
        if step.number % max(step.steps // options.rounds, target.shape[0] // len(rows)) == 0:
            everything = step.see_all(0)
            labels = nearest_centroids(everything.hidden, everything.outputs.softmax(dim=1))
        chances = seen.outputs.softmax(dim=1)
        information = options.diversity * entropy(chances.mean(dim=0)) - entropy(chances).mean()
        return options.guesses * cross_entropy(seen.outputs, labels[rows]) - information

    slower = options.model_copy(update={"head_rate": options.head_rate * options.slowing})
    optimise(network, [Pool.even(target)], loss, slower, problem.random_state)
    return FittedNetwork.of(network)


def nearest_centroids(hidden: "Tensor", memberships: "Tensor") -> "Tensor":
    """By cosine: first to the centroids of the answers, then to those of the labels so found."""
    from torch.nn.functional import normalize, one_hot

    units = normalize(hidden)
    for _ in range(2):
        labels = (units @ normalize(memberships.T @ units).T).argmax(dim=1)
        memberships = one_hot(labels, memberships.shape[1]).to(units)
    return labels
