"""Pseudo-tasks on unlabelled images too. None of those is a test image, so this is inductive."""

from typing import ClassVar

from transferlab.methods.multitask.options import RegulariserOptions
from transferlab.methods.multitask.pseudo.classifier import (
    Classifier,
    ImageProblem,
    train_classifier,
)


class Options(RegulariserOptions):
    uses_unlabelled: ClassVar[bool] = True


def fit(problem: ImageProblem, options: Options) -> Classifier:
    return train_classifier(problem, options)
