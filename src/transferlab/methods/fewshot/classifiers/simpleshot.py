"""Cosine prototypes, seen from the mean of the classes in `pretrain_on` (Wang et al. 2019).

What all embeddings share says nothing of a class. The mean has no query in it, so it is inductive.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    per_class: int = Field(4, ge=1, description="The examples of each class that make the mean.")

    @property
    def base_examples(self) -> int:
        return self.per_class


def classify(episodes: Episodes, options: Options) -> Tensor:
    assert episodes.base is not None
    centre = episodes.base.mean(dim=0)
    prototypes = episodes.class_means(unit(episodes.support() - centre))
    return unit(episodes.queries() - centre) @ unit(prototypes).mT
