"""The class of the most similar support image: by the encoder's own similarity, or by cosine."""

import torch
from torch import Tensor

from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions


class Options(ClassifierOptions):
    pass


def classify(episodes: Episodes, options: Options) -> Tensor:
    queries, support, weights = episodes.queries(), episodes.support(), episodes.difference_weights
    if weights is None:
        return episodes.best_of_each_class(queries @ support.mT)
    return episodes.best_of_each_class(-torch.cdist(queries * weights, support * weights, p=1))
