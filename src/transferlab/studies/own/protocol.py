"""Repeated cross-validation on the labelled target rows. Related rows never straddle a split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.folds import deal_folds
from transferlab.evaluation.splits import generator, repeat_numbers, stratified_order
from transferlab.features.counts import Counts
from transferlab.methods.problem import Problem
from transferlab.model.recipe import Fitted, Recipe, Training
from transferlab.studies.own.untyped import Context, load_method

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


class Learner:
    """One method on its features."""

    def __init__(self, context: Context, examples: Examples, described: Mapping[str, Any]) -> None:
        method, options = load_method(described)
        self._recipe, self._examples = Recipe(method.__name__, options), examples
        if not hasattr(method, "fit"):
            adapter = import_module("transferlab.methods.fewshot.adapter")
            wrapped = adapter.Options(classifier=method.__name__, settings=described["options"])
            self._recipe = Recipe(adapter.__name__, wrapped)
        self.counts = Counts.read(context.inputs[f"features/{described['features']}"])

    def fit(self, fold: Fold) -> tuple[Fitted, Problem]:
        examples, rows = self._examples, np.r_[fold.source, fold.labelled]
        spare = fold.unlabelled if self._recipe.options.transductive else rows[:0]
        known = examples.labels[rows], examples.is_target[rows], examples.groups[rows]
        counts = self.counts.rows(np.r_[rows, spare])
        return self._recipe.fit(Training(counts, *known, examples.classes, fold.number))

    def scores(self, fitted: Fitted, rows: np.ndarray) -> np.ndarray:
        return fitted.scores(self.counts.rows(rows))


def row_losses(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Squared errors, or 1 for each mistake. `scores` is (..., rows, classes or 1)."""
    if scores.shape[-1] == 1:
        return np.asarray((scores[..., 0] - labels) ** 2)
    return np.asarray(scores.argmax(axis=-1) != labels, float)


def metric_name(examples: Examples) -> str:
    return "accuracy" if examples.classes else "rmse"


def as_metric(mean_loss: Any, examples: Examples) -> Any:
    return 1 - mean_loss if examples.classes else mean_loss**0.5
