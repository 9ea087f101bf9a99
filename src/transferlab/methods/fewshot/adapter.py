"""A few-shot classifier as an ordinary method: the labelled target rows are one support set."""

import json
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
from pydantic import Field, JsonValue
from scipy import sparse

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.features.matrix import Matrix
from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Declined, Problem
from transferlab.options import MethodOptions
from transferlab.parts import CannotBeSaved

CLASSIFIERS = "transferlab.methods.fewshot.classifiers."


class Options(MethodOptions):
    classifier: str = Field(description="Its module.")
    settings: dict[str, JsonValue] = Field(description="Its options.")

    @property
    def uses_source(self) -> bool:
        return False

    @property
    def imports(self) -> tuple[str, ...]:
        return (self.classifier,)


@dataclass(frozen=True)
class SupportSet(Predictor):
    """The labelled rows' embeddings, with the classifier that compares new rows to them."""

    tag = "support-set"

    classifier: str
    settings_json: str
    embeddings: np.ndarray
    labels: np.ndarray
    classes: int

    @property
    def is_classifier(self) -> bool:
        return True

    def scores(self, features: Matrix) -> np.ndarray:
        classify, episode, options = self.as_episode(features)
        logits = classify(episode, options)[0].numpy()
        scores = np.repeat(logits.min(axis=1, keepdims=True) - 1, self.classes, axis=1)
        scores[:, np.unique(self.labels)] = logits
        return np.asarray(scores)

    def as_episode(self, features: Matrix) -> tuple[Any, Episodes, Any]:
        """The classifier's function, an episode with those rows as queries, and its options."""
        import torch

        method = import_module(self.classifier)
        present, labels = np.unique(self.labels, return_inverse=True)
        embeddings = torch.from_numpy(np.vstack([self.embeddings, features]))
        rows = torch.arange(len(embeddings))[None]
        support, queries = rows[:, : len(labels)], rows[:, len(labels) :]
        episode = Episodes(embeddings, support, torch.from_numpy(labels), queries, len(present))
        return method.classify, episode, method.Options(**json.loads(self.settings_json))

    def state(self) -> dict[str, Any]:
        _require_built_in(self.classifier)
        return super().state()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        _require_built_in(state["classifier"])
        return cls(**state)


def fit(problem: Problem, options: Options) -> SupportSet:
    from transferlab.methods.fewshot.solving import looks_at_other_queries

    if not isinstance(problem.target, ClassTarget):
        raise Declined("a few-shot classifier needs one class for each row")
    if sparse.issparse(problem.features):
        raise Declined("a few-shot classifier needs vectors, with no text or category beside them")
    target, settings = problem.rows(problem.is_target), json.dumps(options.settings)
    model = SupportSet(
        options.classifier, settings, target.features, target.labels, problem.target.width
    )
    is_plug_in = not options.classifier.startswith(CLASSIFIERS)
    if is_plug_in and looks_at_other_queries(*model.as_episode(target.features)):
        raise Declined("its prediction for a row depends on the other rows that it is asked about")
    return model


def _require_built_in(classifier: str) -> None:
    if not classifier.startswith(CLASSIFIERS):
        raise CannotBeSaved(f"it needs the code of {classifier}, and a saved model holds no code")
