"""One network learns the `tasks` together, by default all; `target-only` learns each alone.

The network is built from the data set's targets: a trunk that suits them, and a head for each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.table import Table
from transferlab.datasets.targets.target import Target
from transferlab.errors import TransferlabError
from transferlab.methods.multitask.architecture import Architecture
from transferlab.methods.multitask.detector import GridDetector
from transferlab.methods.multitask.faces import TCDCN
from transferlab.methods.multitask.options import NetworkOptions, TrainingSettings
from transferlab.methods.multitask.trainer import MultiTaskNetwork, TaskBatch, TaskHead, train_tasks
from transferlab.methods.predictor import Predictor
from transferlab.methods.training import Checkpoints
from transferlab.parts import File
from transferlab.process_state import caller_state_kept

ARCHITECTURES: Mapping[str, Callable[[Sequence[Target]], Architecture]] = {
    "tcdcn": TCDCN,
    "grid-detector": GridDetector,
}
"""By the names that saved models know them by. The first that suits the targets is used."""
MOST_VALIDATION_ROWS = 512


@dataclass(frozen=True)
class MultiTaskProblem:
    dataset: Dataset
    train: np.ndarray
    validation: np.ndarray
    """Further rows with labels, which are not trained on."""
    training: TrainingSettings
    seed: int
    device: str = "cpu"
    checkpoints: Callable[[str], Checkpoints | None] = lambda _: None
    """For a network, by its tasks' names."""

    def validation_batch(self, architecture: Architecture, tasks: Sequence[str]) -> TaskBatch:
        rows = self.dataset.rows(self.validation[:MOST_VALIDATION_ROWS])
        return architecture.batch(rows, tasks, generator("validation"), self.device)


@dataclass(frozen=True)
class MultiTaskPredictor(Predictor):
    """Trained networks, each with tasks of its own. `scores` and `predict` are the main task's."""

    tag = "multi-task-networks"

    architecture: str
    targets: Sequence[Target]
    """All of the data set's."""
    tasks: Sequence[Sequence[str]]
    """For each network, as are the `weights`."""
    weights: Sequence[File]

    @property
    def design(self) -> Architecture:
        return ARCHITECTURES[self.architecture](self.targets)

    @property
    def main_target(self) -> Target:
        """The first that it has learnt."""
        return next(one for one in self.targets if any(one.name in own for own in self.tasks))

    @property
    def is_classifier(self) -> bool:
        return self.main_target.is_categorical

    def networks(self, device: str = "cpu") -> list[MultiTaskNetwork]:
        networks = [_build(self.design, tasks) for tasks in self.tasks]
        for network, weights in zip(networks, self.weights, strict=True):
            network.load_file(weights, device)
        return networks

    @caller_state_kept()
    def task_scores(self, table: Table, device: str = "cpu") -> dict[str, np.ndarray]:
        """The scores of every task that it has learnt, by name."""
        found = [self.design.predict(network, table, device) for network in self.networks(device)]
        return {name: scores for own in found for name, scores in own.items()}

    def scores(self, features: Table) -> np.ndarray:
        return self.task_scores(features)[self.main_target.name]

    def predict(self, features: Table) -> np.ndarray:
        return self.main_target.decode(self.scores(features))

    @torch.no_grad()
    def validation_loss(self, problem: MultiTaskProblem) -> float:
        """The sum of its tasks' losses, with no weights."""
        tasks = [name for own in self.tasks for name in own]
        batch, networks = (
            problem.validation_batch(self.design, tasks),
            self.networks(problem.device),
        )
        return sum(float(one.losses(one.features(batch.inputs), batch).sum()) for one in networks)


def fit(
    problem: MultiTaskProblem, options: NetworkOptions
) -> tuple[MultiTaskPredictor, dict[str, int]]:
    """The trained networks; and for each task that could stop early, the step when it did, or 0."""
    targets = problem.dataset.targets
    name = next((name for name, kind in ARCHITECTURES.items() if kind(targets).suits()), None)
    if name is None:
        kinds = ", ".join(dict.fromkeys(target.kind for target in targets))
        raise TransferlabError(f"no multi-task network suits these targets: {kinds}")
    weights, stops = [], dict[str, int]()
    for tasks in options.networks:
        network = _train(ARCHITECTURES[name](targets), tasks, problem, options)
        weights.append(network.as_file())
        steps = zip(network.tasks.items(), network.stopped_at.tolist(), strict=True)
        stops |= {task: step for (task, head), step in steps if head.may_stop}
    return MultiTaskPredictor(name, targets, options.networks, weights), stops


def _train(
    architecture: Architecture,
    tasks: Sequence[str],
    problem: MultiTaskProblem,
    options: NetworkOptions,
) -> MultiTaskNetwork:
    def draw(random: np.random.Generator) -> TaskBatch:
        rows = problem.dataset.rows(random.choice(problem.train, problem.training.batch_size))
        return architecture.batch(rows, tasks, random, problem.device)

    # Every method of a seed starts from the same weights, and meets the same batches.
    torch.manual_seed(problem.seed)
    network = _build(architecture, tasks, options)
    is_watched = len(problem.validation) and any(head.may_stop for head in network.tasks.values())
    validation = problem.validation_batch(architecture, tasks) if is_watched else None
    kept = problem.checkpoints("+".join(tasks))
    train_tasks(network, draw, problem.training, problem.seed, problem.device, validation, kept)
    return network


def _build(
    architecture: Architecture, tasks: Sequence[str], options: NetworkOptions | None = None
) -> MultiTaskNetwork:
    """With `options` to train it, or without to predict."""
    trunk, heads, main = architecture.trunk(), {}, architecture.targets[0].name
    stops = bool(options and options.early_stopping) and architecture.stops_auxiliary_tasks
    for target in architecture.targets:  # all, so that a head starts alike in every network
        weight = 1.0 if target.name == main else architecture.auxiliary_weight
        heads[target.name] = TaskHead(
            architecture.head(target),
            target.network_loss,
            options.weights.get(target.name, weight) if options and len(tasks) > 1 else 1.0,
            may_stop=stops and main in tasks and target.name != main,
        )
    weighting = options.weighting if options else "fixed"
    return MultiTaskNetwork(trunk, {name: heads[name] for name in tasks}, weighting)
