"""The network also predicts label-free pattern-matching scores (Ahmed et al. 2008)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transferlab.methods.multitask.options import RegulariserOptions

if TYPE_CHECKING:
    from transferlab.methods.multitask.pseudo.classifier import ImageClassifier, ImageProblem


class Options(RegulariserOptions):
    pass


def fit(problem: ImageProblem, options: Options) -> ImageClassifier:
    from transferlab.methods.multitask.pseudo.classifier import train_classifier

    return train_classifier(problem, options)
