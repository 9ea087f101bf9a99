"""Ordinary classification of all training classes with a linear head, which is then dropped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transferlab.methods.fewshot.options import ClassifyingOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifyingOptions):
    pass


class Objective:
    def __init__(self, options: Options, classes: int) -> None:
        from torch import nn

        self.head = nn.Linear(options.dimensions, classes)

    def __call__(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        from torch.nn import functional

        labels = classes.repeat_interleave(embeddings.shape[1])
        return functional.cross_entropy(self.head(embeddings.flatten(0, 1)), labels)
