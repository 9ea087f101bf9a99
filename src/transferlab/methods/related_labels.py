"""One model of several related labels, of any kinds, by regression on their encodings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.datasets.targets.target import Target
from transferlab.features.matrix import Matrix
from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem

# Outputs share a fit if each is known on this share of its rows. A gap then counts as the mean.
LEAST_OVERLAP = 0.6


class Options(LearningOptions):
    pass


@dataclass(frozen=True)
class Outputs(Target):
    """Several numbers. Each has a mean of 0, and is NaN where it is not known."""

    count: int

    @property
    def width(self) -> int:
        return self.count

    @classmethod
    def of(cls, labels: Sequence[tuple[Target, np.ndarray]]) -> tuple["Outputs", np.ndarray]:
        """Each target gets a total variance of 1."""
        blocks = []
        for target, column in labels:
            known = target.is_known(column)
            blocks.append(np.full((len(column), target.width), np.nan))
            if known.any():
                centred = (encoded := target.encode(column[known])) - encoded.mean(axis=0)
                blocks[-1][known] = centred / (np.sqrt(centred.var(axis=0).sum()) or 1)
        return cls("related labels", sum(target.width for target, _ in labels)), np.hstack(blocks)


@dataclass(frozen=True)
class ByOutputs(Predictor):
    """Each member predicts some of the outputs. Any other is 0."""

    tag = "by-outputs"

    width: int
    members: Sequence[Predictor]
    outputs: Sequence[np.ndarray]

    @property
    def is_classifier(self) -> bool:
        return False

    def scores(self, features: Matrix) -> np.ndarray:
        found = np.zeros((features.shape[0], self.width))
        for member, outputs in zip(self.members, self.outputs, strict=True):
            found[:, outputs] = member.scores(features)
        return found


def fit(problem: Problem, options: Options) -> ByOutputs:
    known, labels = ~np.isnan(problem.labels), np.nan_to_num(problem.labels)
    left, members, outputs = np.flatnonzero(labels.any(axis=0)), [], []
    while len(left):
        leading = known[:, left[known[:, left].sum(axis=0).argmax()], None]
        overlaps = (known[:, left] & leading).sum(axis=0) / (known[:, left] | leading).sum(axis=0)
        shared, left = left[overlaps >= LEAST_OVERLAP], left[overlaps < LEAST_OVERLAP]
        own = replace(problem, labels=labels[:, shared], target=Outputs("", len(shared)))
        own = own.rows(known[:, shared].any(axis=1))
        members.append(options.learn(own, np.ones(len(own.labels))))
        outputs.append(shared)
    return ByOutputs(problem.target.width, members, outputs)
