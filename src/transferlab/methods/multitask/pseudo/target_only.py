"""The convolutional network on the class labels alone, with the same augmentation and steps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transferlab.methods.multitask.options import PseudoOptions

if TYPE_CHECKING:
    from transferlab.methods.multitask.pseudo.classifier import ImageClassifier, ImageProblem


class Options(PseudoOptions):
    @property
    def uses_source(self) -> bool:
        return False


def fit(problem: ImageProblem, options: Options) -> ImageClassifier:
    from transferlab.methods.multitask.pseudo.classifier import train_classifier

    return train_classifier(problem, None)
