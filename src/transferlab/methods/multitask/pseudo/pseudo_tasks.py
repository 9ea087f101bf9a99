"""The network also predicts label-free pattern-matching scores (Ahmed et al. 2008)."""

from transferlab.methods.multitask.options import RegulariserOptions
from transferlab.methods.multitask.pseudo.classifier import (
    Classifier,
    ImageProblem,
    train_classifier,
)


class Options(RegulariserOptions):
    pass


def fit(problem: ImageProblem, options: Options) -> Classifier:
    return train_classifier(problem, options)
