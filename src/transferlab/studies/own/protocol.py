"""Repeated cross-validation on the labelled target rows. Related rows never straddle a split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.folds import deal_folds
from transferlab.evaluation.splits import generator, repeat_numbers, stratified_order
from transferlab.features.counts import Counts
from transferlab.features.featuriser import Featuriser
from transferlab.methods.problem import Problem, scores_of
from transferlab.studies.context import Context, load_method

TASK = "target"


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    test: np.ndarray
    labelled: np.ndarray
    source: np.ndarray
    unlabelled: np.ndarray


def source_rows_in_a_fold(examples: Examples, limit: int) -> int:
    return min(len(examples.source), limit // (examples.classes or 1))


def in_class_order(examples: Examples, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random order in which any beginning holds every class that it has room for."""
    return rows.take(stratified_order(examples.labels[rows] * bool(examples.classes), random))


def folds_of(examples: Examples, settings: Mapping[str, Any], seed: int) -> Iterator[Fold]:
    labelled, groups = examples.labelled, examples.groups
    for repeat in range(settings["repeats"]):
        random = generator("folds", seed, repeat)
        dealt = deal_folds(examples.labels[labelled], groups[labelled], settings["folds"], random)
        source = in_class_order(examples, examples.source, random)
        source = np.sort(source[: source_rows_in_a_fold(examples, settings["source_limit"])])
        numbers = repeat_numbers(seed, settings["repeats"] * len(dealt))
        for index, fold in enumerate(dealt, repeat * len(dealt)):
            free = ~np.isin(groups, groups[labelled[fold]])
            parts = (rows[free[rows]] for rows in (labelled, source, examples.unlabelled))
            yield Fold(repeat, numbers[index], labelled[fold], *parts)


@dataclass(frozen=True)
class Fitted:
    model: Any
    problem: Problem
    featuriser: Featuriser


class Learner:
    """One method on its features."""

    def __init__(self, context: Context, examples: Examples, described: Mapping[str, Any]) -> None:
        self._method, self._options = load_method(described)
        self._examples = examples
        self.counts = Counts.read(context.inputs[f"features/{described['features']}"])

    def fit(self, fold: Fold) -> Fitted:
        examples = self._examples
        rows = np.r_[fold.source, fold.labelled]
        spare = fold.unlabelled if self._options.transductive else rows[:0]
        # The baseline shares these features, or a better vocabulary would pass for transfer.
        # Numbers take their scale from the target, so that a far-off source cannot flatten them.
        training = self.counts.rows(rows)
        seen = self.counts.rows(np.r_[rows, spare]) if len(spare) else training
        numbers = seen.numbers.copy()
        numbers[: len(fold.source)] = np.nan
        featuriser = Featuriser.fit(replace(seen, numbers=numbers))
        problem = Problem(
            featuriser.transform(training),
            examples.labels[rows],
            examples.is_target[rows],
            examples.classes,
            examples.groups[rows],
            fold.number,
            featuriser.transform(self.counts.rows(spare)) if len(spare) else None,
        )
        if hasattr(self._method, "fit"):
            return Fitted(self._method.fit(problem, self._options), problem, featuriser)
        # By name, so that a study of tables does not load torch; the plan lists it where needed.
        adapter = import_module("transferlab.methods.fewshot.adapter")
        model = adapter.SupportModel(self._method, self._options, problem.rows(problem.is_target))
        return Fitted(model, problem, featuriser)

    def scores(self, fitted: Fitted, rows: np.ndarray) -> np.ndarray:
        features = fitted.featuriser.transform(self.counts.rows(rows))
        return scores_of(fitted.model, features, self._examples.classes)


def row_losses(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Squared errors, or 1 for each mistake. `scores` is (..., rows, classes or 1)."""
    if scores.shape[-1] == 1:
        return np.asarray((scores[..., 0] - labels) ** 2)
    return np.asarray(scores.argmax(axis=-1) != labels, float)


def metric_name(examples: Examples) -> str:
    return "accuracy" if examples.classes else "rmse"


def as_metric(mean_loss: Any, examples: Examples) -> Any:
    return 1 - mean_loss if examples.classes else mean_loss**0.5
