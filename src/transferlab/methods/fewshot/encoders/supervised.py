"""Ordinary classification of all training classes with a linear head, which is then dropped."""

from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.fewshot.options import ClassifyingOptions


class Options(ClassifyingOptions):
    pass


class Objective(nn.Module):
    def __init__(self, options: Options, classes: int) -> None:
        super().__init__()
        self.head = nn.Linear(options.dimensions, classes)

    def forward(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        labels = classes.repeat_interleave(embeddings.shape[1])
        return functional.cross_entropy(self.head(embeddings.flatten(0, 1)), labels)
