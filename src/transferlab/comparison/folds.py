"""Repeated cross-validation on the scored rows. Related rows never straddle a split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.sampling import generator, stratified_folds, stratified_order
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.splits import repeat_numbers


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    test: np.ndarray
    labelled: np.ndarray
    source: np.ndarray
    unlabelled: np.ndarray

    @classmethod
    def of_everything(cls, examples: Examples) -> "Fold":
        nothing = examples.labelled[:0]
        return cls(0, 0, nothing, examples.labelled, examples.source, examples.unlabelled)


@dataclass(frozen=True)
class Folding:
    folds: int
    repeats: int
    source_limit: int

    def source_rows(self, examples: Examples) -> int:
        return min(len(examples.source), self.source_limit // (examples.classes or 1))

    def deal(self, examples: Examples, seed: int) -> Iterator[Fold]:
        labelled, scored, groups = examples.labelled, examples.scored, examples.groups
        source = in_class_order(examples, examples.source, generator("source rows", seed))
        source = np.sort(source[: self.source_rows(examples)])
        for repeat in range(self.repeats):
            random = generator("folds", seed, repeat)
            dealt = stratified_folds(examples.labels[scored], groups[scored], self.folds, random)
            numbers = repeat_numbers(seed, self.repeats * len(dealt))
            for index, fold in enumerate(dealt, repeat * len(dealt)):
                every, tested = (labelled, source, examples.unlabelled), groups[scored[fold]]
                parts = (rows[~np.isin(groups[rows], tested)] for rows in every)
                yield Fold(repeat, numbers[index], scored[fold], *parts)


def in_class_order(examples: Examples, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random order in which any beginning holds every class that it has room for."""
    return rows.take(stratified_order(examples.labels[rows] * bool(examples.classes), random))
