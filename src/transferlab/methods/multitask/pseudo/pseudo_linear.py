"""No network: a linear SVM on the pseudo-task values. It shows how much they know by themselves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.methods.multitask.options import GeneratorOptions

if TYPE_CHECKING:
    from torch import Tensor

    from transferlab.methods.linear.design import LinearModel
    from transferlab.methods.multitask.pseudo.classifier import ImageProblem


class Options(GeneratorOptions):
    trains_network: ClassVar[bool] = False

    cost: float = Field(0.5, gt=0, description="C for one image, on values of total variance 1.")


@dataclass(frozen=True)
class LinearOnValues:
    model: LinearModel

    def scores(self, images: Tensor, values: Tensor) -> Tensor:
        import torch

        return torch.from_numpy(self.model.scores(values.cpu().numpy()))


def fit(problem: ImageProblem, options: Options) -> LinearOnValues:
    from transferlab.methods.linear.design import SolverRows

    assert problem.values is not None
    views = len(problem.values)
    values = problem.values.flatten(0, 1).cpu().double().numpy()
    solver_rows = SolverRows(
        values, np.tile(problem.labels.cpu().numpy(), views), ClassTarget.numbered(problem.classes)
    )
    return LinearOnValues(solver_rows.fit(np.ones(len(values)) / views, options.cost))
