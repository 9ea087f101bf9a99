"""Cosine similarity to each class's mean support embedding (Snell et al. 2017)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    pass


def classify(episodes: Episodes, options: Options) -> Tensor:
    """Logits (episodes, queries, ways). The embeddings are already of unit length."""
    return episodes.queries() @ unit(episodes.class_means(episodes.support())).mT
