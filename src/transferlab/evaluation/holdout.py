"""The splitters of multi-task and pseudo-task studies, which train once and test on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError
from transferlab.evaluation.splitters import Split, Splitter, repeat_numbers, unrelated

VALIDATION_SHARE = 0.08


@dataclass(frozen=True)
class ShareOfEachDomain(Splitter):
    """Trains on a share of each domain's rows. The independent unit is the draw."""

    budgets: Sequence[float]
    repeats: int

    @property
    def budget_name(self) -> str:
        return "share"

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        labelled, names = np.flatnonzero(dataset.has_label), dataset.domain_names
        members = [labelled[dataset.domains[labelled] == n] for n in range(len(names))]
        for name, rows in zip(names, members, strict=True):
            if len(rows) < 3:
                raise TransferlabError(f"task {name} has {len(rows)} rows; at least 3 are needed")
        for share, repeat in product(self.budgets, repeat_numbers(seed, self.repeats)):
            random, is_drawn = generator("rows", repeat), np.zeros(len(dataset), bool)
            for rows in members:
                # At least two, so that every fold of a sweep can train on one.
                count = min(max(round(share * len(rows)), 2), len(rows) - 1)
                is_drawn[random.permutation(rows)[:count]] = True
            train = np.flatnonzero(is_drawn)
            yield Split(train, unrelated(dataset, labelled, train), repeat, share)


@dataclass(frozen=True)
class FixedTestSet(Splitter):
    """Labels `budget` rows of each class. The independent unit is the seed, which draws them.

    The test rows are the same for every seed and budget, so that settings can be chosen on others.
    """

    budget: int
    reserve: int
    """So many rows of each class are never test rows."""
    most_tested: int
    """Of each class."""
    most_unlabelled: int
    validate: bool = False
    """Whether it scores on spare rows instead, and leaves the test rows untouched."""

    @property
    def budget_name(self) -> str:
        return "images a class"

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        fixed, random = generator("test images"), generator("labelled images", seed)
        labelled, test, spare = [], [], []
        for label, name in enumerate(dataset.target.class_names or ()):
            rows = fixed.permutation(np.flatnonzero(dataset.labels == label))
            if (count := min(self.most_tested, len(rows) - self.reserve)) < 1:
                raise TransferlabError(
                    f"class {name} has {len(rows)} images; reserve is {self.reserve}, "
                    "and at least one more is needed for testing"
                )
            others = random.permutation(rows[count:])
            labelled.append(others[: self.budget])
            test.append(rows[:count])
            spare.append(others[self.budget : self.budget + self.most_tested])
        train, scored = np.concatenate(labelled), np.concatenate(spare if self.validate else test)
        free = unrelated(dataset, np.arange(len(dataset)), np.concatenate([train, scored, *test]))
        unlabelled = random.permutation(free)[: self.most_unlabelled]
        yield Split(train, unrelated(dataset, scored, train), seed, self.budget, unlabelled)


@dataclass(frozen=True)
class ShareOfTrainingSet(Splitter):
    """Trains on a share of the rows outside the data set's own `test` set, drawn group by group.

    The independent unit is the seed, for which a larger share is a superset.
    """

    budgets: Sequence[float]

    @property
    def budget_name(self) -> str:
        return "share"

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        test = dataset.fixed_rows["test"]
        pool = unrelated(dataset, np.arange(len(dataset)), test)
        names, groups = np.unique(dataset.groups[pool], return_inverse=True)
        ranks = generator("rows", seed).permutation(len(names))[groups]
        order = np.argsort(ranks, kind="stable")
        for share in self.budgets:
            train = pool[order[: round(share * len(pool))]]
            first = train[: 1 + int(VALIDATION_SHARE * len(train))]
            validation = train[np.isin(dataset.groups[train], dataset.groups[first])]
            if len(validation) == len(train):
                raise TransferlabError(f"a share of {share} leaves no rows to train on")
            yield Split(train, test, seed, share, validation=validation)
