"""A linear head on the features, under which the backbone that made them is trained too."""

import numpy as np

from transferlab.methods.finetuning.fitted import FittedNetwork
from transferlab.methods.finetuning.options import NetworkSettings
from transferlab.methods.options import LearnerOptions
from transferlab.methods.problem import Problem


class Options(NetworkSettings, LearnerOptions):
    pass


def fit(problem: Problem, weights: np.ndarray, options: Options) -> FittedNetwork:
    from transferlab.methods.finetuning.fitting import train_supervised

    return FittedNetwork.of(train_supervised(problem, weights, options))
