"""Pseudo-tasks on unlabelled images too. None of those is a test image, so this is inductive."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from transferlab.methods.multitask.options import RegulariserOptions

if TYPE_CHECKING:
    from transferlab.methods.multitask.pseudo.classifier import ImageClassifier, ImageProblem


class Options(RegulariserOptions):
    uses_unlabelled: ClassVar[bool] = True


def fit(problem: ImageProblem, options: Options) -> ImageClassifier:
    from transferlab.methods.multitask.pseudo.classifier import train_classifier

    return train_classifier(problem, options)
