"""The class of the most similar support image: by the encoder's own similarity, or by cosine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    pass


def classify(episodes: Episodes, options: Options) -> Tensor:
    import torch

    queries, support, weights = episodes.queries(), episodes.support(), episodes.difference_weights
    if weights is None:
        return episodes.best_of_each_class(queries @ support.mT)
    return episodes.best_of_each_class(-torch.cdist(queries * weights, support * weights, p=1))
