"""Cosine similarity to each class's mean support embedding (Snell et al. 2017)."""

from torch import Tensor

from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions


class Options(ClassifierOptions):
    pass


def classify(episodes: Episodes, options: Options) -> Tensor:
    """Logits (episodes, queries, ways). The embeddings are already of unit length."""
    return episodes.queries() @ unit(episodes.class_means(episodes.support())).mT
