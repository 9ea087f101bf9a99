"""What a kind of multi-task network supplies: a trunk, heads, batches, and its predictions."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.table import Table
from transferlab.datasets.targets.target import Target
from transferlab.methods.multitask.trainer import MultiTaskNetwork, TaskBatch
from transferlab.parts import Part


@dataclass(frozen=True)
class Architecture(Part, ABC):
    """A task is a target, and has its name and its loss. All but the first are auxiliary."""

    auxiliary_weight: ClassVar[float] = 1.0
    """Of an auxiliary task's loss, unless the method gives another."""
    stops_auxiliary_tasks: ClassVar[bool] = False
    """Whether early stopping applies to them."""

    targets: Sequence[Target]
    """All of the data set's, though a network may learn only some."""

    def prepared(self, table: Table) -> Table:
        """What `batch` and `predict` take. Whatever every step would repeat is done here."""
        return table

    @abstractmethod
    def trunk(self, device: str = "cpu") -> nn.Module: ...

    def rate_factors(self, trunk: nn.Module, rate: float) -> dict[nn.Parameter, float]:
        """For the parameters that do not learn at the usual `rate`."""
        return {}

    @abstractmethod
    def head(self, target: Target) -> nn.Module: ...

    @abstractmethod
    def batch(
        self, rows: Dataset, tasks: Collection[str], random: np.random.Generator, device: str
    ) -> TaskBatch:
        """These rows, augmented. What is drawn at random must not depend on the `tasks`."""

    @abstractmethod
    def predict(
        self, network: MultiTaskNetwork, table: Table, device: str
    ) -> dict[str, np.ndarray]:
        """The scores of each of the network's tasks, in the form that its target decodes."""

    def as_test(self, rows: Dataset, random: np.random.Generator) -> Dataset:
        """Training rows in the form of test rows, where these differ, for choosing a setting."""
        return rows


def labelled_batch(
    inputs: Any, encoded: Mapping[str, Tensor], known: Mapping[str, np.ndarray]
) -> TaskBatch:
    """`known` says for each task which rows have its label."""
    return TaskBatch(inputs, encoded, {name: has for name, has in known.items() if not has.all()})
