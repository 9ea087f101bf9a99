"""The convolutional network on the class labels alone, with the same augmentation and steps."""

from transferlab.methods.multitask.options import PseudoOptions
from transferlab.methods.multitask.pseudo.classifier import (
    Classifier,
    ImageProblem,
    train_classifier,
)


class Options(PseudoOptions):
    @property
    def uses_source(self) -> bool:
        return False


def fit(problem: ImageProblem, options: Options) -> Classifier:
    return train_classifier(problem, None)
