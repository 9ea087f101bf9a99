"""Features × learner × transfer. Studies of rows and `compare` all fit their methods here."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np

from transferlab.features.counts import Counts
from transferlab.features.featuriser import Featuriser
from transferlab.methods.foreign import as_predictor
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem
from transferlab.options import MethodOptions
from transferlab.parts import Part


@dataclass(frozen=True)
class Training:
    """All that a protocol lets a method see. It holds no test label."""

    counts: Counts
    """The labelled rows, and after them any unlabelled target rows."""
    labels: np.ndarray
    is_target: np.ndarray
    groups: np.ndarray
    classes: int | None
    seed: int


@dataclass(frozen=True)
class Fitted(Part):
    featuriser: Featuriser
    predictor: Predictor

    def scores(self, counts: Counts) -> np.ndarray:
        return self.predictor.scores(self.featuriser.transform(counts))

    def predict(self, counts: Counts) -> np.ndarray:
        return self.predictor.predict(self.featuriser.transform(counts))

    def portable(self) -> "Fitted":
        return Fitted(self.featuriser.portable(), self.predictor)


@dataclass(frozen=True)
class Recipe:
    module: str
    """The method's file. Its options name the learner."""
    options: MethodOptions

    def fit(self, training: Training) -> tuple[Fitted, Problem]:
        """The model, and the problem that the method was given."""
        featuriser, problem = self.problem(training)
        model = import_module(self.module).fit(problem, self.options)
        return Fitted(featuriser, as_predictor(model, problem.classes)), problem

    def problem(self, training: Training) -> tuple[Featuriser, Problem]:
        """A baseline gets the source's vocabulary too, or that alone would pass for transfer."""
        counts, labelled = training.counts, len(training.labels)
        is_target = np.r_[training.is_target, np.ones(len(counts) - labelled, bool)]
        featuriser = Featuriser.fit(counts, is_target, self.options.encoding)
        features, unlabelled = featuriser.transform(counts), None
        if labelled < len(counts):
            features, unlabelled = features[:labelled], features[labelled:]
        return featuriser, Problem(
            features,
            training.labels,
            training.is_target,
            training.classes,
            training.groups,
            training.seed,
            unlabelled,
            featuriser.categorical(counts),
        )
