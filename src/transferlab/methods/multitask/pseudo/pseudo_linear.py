"""No network: a linear SVM on the pseudo-task values. It shows how much they know by themselves."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from transferlab.methods.linear.design import Design, LinearModel
from transferlab.methods.multitask.options import GeneratorOptions
from transferlab.methods.multitask.pseudo.classifier import ImageProblem


class Options(GeneratorOptions):
    trains_network: ClassVar[bool] = False

    cost: float = Field(0.5, gt=0, description="C for one image, on values of total variance 1.")


@dataclass(frozen=True)
class Linear:
    model: LinearModel

    def predict(self, images: Tensor, values: Tensor) -> Tensor:
        return torch.from_numpy(self.model.predict(values.cpu().numpy()))


def fit(problem: ImageProblem, options: Options) -> Linear:
    assert problem.values is not None
    views = len(problem.values)
    values = problem.values.flatten(0, 1).cpu().double().numpy()
    design = Design(values, np.tile(problem.labels.cpu().numpy(), views), problem.classes)
    return Linear(design.fit(np.ones(len(values)) / views, options.cost))
