"""How a `domains` study makes a method's problem from a split. Test labels never enter one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from transferlab.datasets.sampling import generator, stratified_order
from transferlab.errors import TransferlabError
from transferlab.evaluation.splits import Split, draw_split, shuffle_share
from transferlab.features.blocks import FeatureBlocks
from transferlab.model.recipe import Training
from transferlab.storage import read_arrays

MOST_LABELLED_SHARE = 0.8
BudgetKind = Literal["ratio", "labels", "labels a class"]


class BudgetUnmet(TransferlabError):
    """The task has too few rows for a count of labels, or too many classes."""


@dataclass(frozen=True)
class Rows:
    counts: FeatureBlocks
    labels: np.ndarray
    is_target: np.ndarray
    groups: np.ndarray
    test_on_other_groups: bool = False
    share_a_scale: bool = False
    domains: np.ndarray | None = None

    @classmethod
    def read(cls, data: Path, features: Path) -> "Rows":
        return cls(FeatureBlocks.read(features), **read_arrays(data / "rows.npz"))

    @property
    def classes(self) -> int | None:
        return None if self.labels.dtype.kind == "f" else int(self.labels.max()) + 1

    @property
    def _strata(self) -> np.ndarray:
        return self.labels if self.classes else np.zeros(len(self.labels))

    def draw(self, task: str, repeat: int, ratio: float, source_rows: int | None) -> Split:
        """`ratio` is labelled target rows ÷ source rows."""
        if self.test_on_other_groups:
            sources = min(source_rows or np.inf, (~self.is_target).sum())
            return self.draw_count(task, repeat, round(ratio * sources), source_rows)
        random = generator(task, repeat)
        split = draw_split(self._strata, self.is_target, self.groups, ratio, random, source_rows)
        return _with_test_rows(split)

    def draw_count(self, task: str, repeat: int, count: int, source_rows: int | None) -> Split:
        """For one repeat, a larger count labels a superset. No test row's group is trained on."""
        random, strata, groups = generator(task, repeat), self._strata, self.groups
        source, target = np.flatnonzero(~self.is_target), np.flatnonzero(self.is_target)
        pool, most = target, int(MOST_LABELLED_SHARE * len(target))
        if self.test_on_other_groups:
            every = random.permutation(np.unique(groups[target]))
            is_tested = np.isin(groups, every[: len(every) // 2])
            source, pool = source[~is_tested[source]], target[~is_tested[target]]
            target, most = target[is_tested[target]], len(pool)
        if not (fewest := max(2, len(np.unique(strata[pool])))) <= count <= most:
            raise BudgetUnmet(f"it can label from {fewest} to {most} of its target rows")
        source = np.sort(source[stratified_order(strata[source], random)[:source_rows]])
        labelled = np.sort(pool[stratified_order(strata[pool], random)[:count]])
        is_seen = np.isin(groups[target], groups[np.r_[source, labelled]])
        return _with_test_rows(Split(source, labelled, target[~is_seen]))

    def draw_each(self, task: str, repeat: int, count: int, source_rows: int | None) -> Split:
        """`count` labelled rows of each class, none a repeat of another."""
        if not self.classes:
            raise BudgetUnmet("its label is a number, which has no classes")
        if self.test_on_other_groups:
            raise BudgetUnmet("its groups are split in halves, so give `labels` instead")
        whole = self.draw_none(task, repeat, source_rows)
        order = generator(task, repeat, "labelled").permutation(whole.test)
        order = order[np.sort(np.unique(self.groups[order], return_index=True)[1])]
        members = [order[self.labels[order] == label] for label in np.unique(self.labels[order])]
        if (fewest := min(map(len, members))) <= count:
            raise BudgetUnmet(f"one of its classes has only {fewest} different target rows")
        labelled = np.sort(np.concatenate([rows[:count] for rows in members]))
        is_seen = np.isin(self.groups[whole.test], self.groups[labelled])
        return _with_test_rows(Split(whole.source, labelled, whole.test[~is_seen]))

    def draw_none(self, task: str, repeat: int, source_rows: int | None) -> Split:
        """Every target row is tested, unless it repeats, or is grouped with, a source row."""
        source, target = np.flatnonzero(~self.is_target), np.flatnonzero(self.is_target)
        order = stratified_order(self._strata[source], generator(task, repeat))
        source = np.sort(source[order[:source_rows]])
        is_seen = np.isin(self.groups[target], self.groups[source])
        return _with_test_rows(Split(source, target[:0], target[~is_seen]))

    def units(self, split: Split) -> tuple[np.ndarray, int]:
        """Each test row's group, and the number of the target's groups.

        They are numbered as they first appear, and so alike in tasks that share their target.
        """
        numbers = {group: n for n, group in enumerate(dict.fromkeys(self.groups[self.is_target]))}
        return np.array([numbers[group] for group in self.groups[split.test]]), len(numbers)

    def training(self, split: Split, seed: int, transductive: bool = False) -> Training:
        rows = split.training
        counts = self.counts.rows(np.r_[rows, split.test] if transductive else rows)
        known = self.labels[rows], self.is_target[rows], self.groups[rows]
        return Training(
            counts,
            *known,
            self.classes,
            seed,
            share_a_scale=bool(self.share_a_scale),
            domains=None if self.domains is None or self.domains.max() < 2 else self.domains[rows],
        )


def _with_test_rows(split: Split) -> Split:
    if not len(split.test):
        raise BudgetUnmet(
            "no row is left to test on: each repeats, or is grouped with, a known one"
        )
    return split


def with_shuffled_source(training: Training, share: float) -> Training:
    labels, is_source = training.labels.copy(), ~training.is_target
    random = generator("shuffle", training.seed)
    labels[is_source] = shuffle_share(labels[is_source], share, random)
    return replace(training, labels=labels)


def shuffled_metric(metric: str, share: float) -> str:
    """Scores with a damaged source have a metric of their own, such as `error_shuffled_50`."""
    return f"{metric}_shuffled_{100 * share:g}" if share else metric
