"""The splitters of multi-task and pseudo-task studies, which train once and test on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator, stratified_folds, stratified_order
from transferlab.errors import TransferlabError
from transferlab.evaluation.splitters import Split, Splitter, repeat_numbers, unrelated

VALIDATION_SHARE = 0.08
TEST_SHARE = 0.2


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
                    f"class {name} has {len(rows)} images; {self.reserve} are reserved for "
                    "labels, and at least one more is needed for testing. Lower `budgets` and any "
                    "`reserve`"
                )
            others = random.permutation(rows[count:])
            labelled.append(others[: self.budget])
            test.append(rows[:count])
            spare.append(others[self.budget : self.budget + self.most_tested])
        train, scored = np.concatenate(labelled), np.concatenate(spare if self.validate else test)
        if not len(scored):
            raise TransferlabError("no image is spare for validation; raise reserve")
        free = unrelated(dataset, np.arange(len(dataset)), np.concatenate([train, scored, *test]))
        unlabelled = random.permutation(free)[: self.most_unlabelled]
        yield Split(train, unrelated(dataset, scored, train), seed, self.budget, unlabelled)


@dataclass(frozen=True)
class ShareOfTrainingSet(Splitter):
    """Trains on a share of the rows outside the data set's own `test` set, drawn group by group.

    The independent unit is the seed, for which a larger share is a superset.
    """

    budgets: Sequence[float]
    with_auxiliary: bool = False
    """Whether the rows outside the share give all their labels but the main one."""

    @property
    def budget_name(self) -> str:
        return "share"

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        test = rows_to_test(dataset)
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
            rest = unrelated(dataset, pool[order[len(train) :]], validation)
            auxiliary = rest if self.with_auxiliary else rest[:0]
            yield Split(train, test, seed, share, validation=validation, auxiliary=auxiliary)


def rows_to_test(dataset: Dataset) -> np.ndarray:
    """The data set's own `test` set; or else some of its groups, the same for every seed."""
    if "test" in dataset.fixed_rows:
        return dataset.fixed_rows["test"]
    groups = generator("test rows").permutation(np.unique(dataset.groups))
    return np.flatnonzero(np.isin(dataset.groups, groups[: 1 + int(TEST_SHARE * len(groups))]))


@dataclass(frozen=True)
class ShareOfOtherFolds(Splitter):
    """Cross-validation of rows with several labels, which trains on a share of the other folds.

    A test row hides all of its labels. The independent unit is the group.
    """

    budgets: Sequence[float]
    folds: int
    with_auxiliary: bool = False
    """Whether the rows outside the share give all their labels but the main one."""

    @property
    def budget_name(self) -> str:
        return "share"

    def describe(self, repeats: int) -> list[str]:
        return [
            f"Each seed ({repeats} in all) parts the rows into {self.folds} folds. Each fold is "
            "tested with all its labels hidden, after training on a share of the others. Related "
            "rows stay together, and intervals go by those groups of rows."
        ]

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        every, groups = np.arange(len(dataset)), dataset.groups
        folds = task_folds(dataset, every, self.folds, generator("folds", seed))
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        strata = (2 * dataset.domains + dataset.has_label)[first]
        for repeat, test in zip(repeat_numbers(seed, len(folds)), folds, strict=True):
            pool = np.delete(every, test)
            own = np.unique(group_of[pool])
            order = own[stratified_order(strata[own], generator("rows", repeat))]
            for share in self.budgets:
                is_drawn = np.isin(group_of[pool], order[: max(1, round(share * len(order)))])
                rest = pool[~is_drawn & self.with_auxiliary]
                yield Split(pool[is_drawn], test, repeat, share, units=groups[test], auxiliary=rest)


def task_folds(
    dataset: Dataset, rows: np.ndarray, count: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Folds of these rows that share out each domain, each scarce label and each main class."""
    pairs = zip(dataset.targets, dataset.label_columns, strict=True)
    known = sorted((target.is_known(labels[rows]) for target, labels in pairs), key=np.sum)
    keys = [dataset.domains[rows], *known, dataset.target.strata(dataset.labels[rows])]
    strata = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    return [rows[fold] for fold in stratified_folds(strata, dataset.groups[rows], count, random)]
