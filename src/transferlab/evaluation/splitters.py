"""Splitters: which rows a method trains on, and which it is tested on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from inspect import getmembers, isabstract, isclass
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from pydantic import create_model

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator, stratified_folds, stratified_order
from transferlab.errors import ParameterError, unknown
from transferlab.options import MethodOptions
from transferlab.plug_ins import import_plug_in, plug_in_files
from transferlab.settings import Settings
from transferlab.validation import validate

REPEATS_PER_SEED = 1000


def _no_rows() -> np.ndarray:
    return np.empty(0, int)


@dataclass(frozen=True)
class Split:
    """The rows of one fit, by their numbers in the data set.

    Args:
        train: The rows whose labels a method gets, those of the source first.
        test: The rows that it predicts.
        repeat: Its number in results.csv, and the seed of the method's fit.
        budget: Its budget in results.csv.
        unlabelled: The rows that a transductive method also sees.
        units: The independent unit of each test row, such as its group, where the splits of a
            budget are not independent draws. Intervals then go by these units, not by the repeats.
        round: In repeated cross-validation, the splits of one round test no row twice.
        variant: For a further run, such as one on a damaged source, what its metric's name ends in.
        labels: For such a run, what stands in for the labels of `train`.
        domains: Likewise, for their domains.
        origin: In forward validation, the time of the last training label.
        skipped: If the data cannot meet this budget, why.
        validation: Rows of `train` that a network holds back, for early stopping and its sweep.
        auxiliary: Rows that lack the main label, and whose other labels a method gets.
    Example:
        >>> Split(train=np.arange(8), test=np.array([8, 9]), units=np.array([0, 1])).test
        array([8, 9])
    """

    train: np.ndarray
    test: np.ndarray
    repeat: int = 0
    budget: float = 1
    unlabelled: np.ndarray = field(default_factory=_no_rows)
    units: np.ndarray | None = None
    round: int = 0
    variant: str = ""
    labels: np.ndarray | None = None
    domains: np.ndarray | None = None
    origin: float | None = None
    skipped: str = ""
    validation: np.ndarray = field(default_factory=_no_rows)
    auxiliary: np.ndarray = field(default_factory=_no_rows)

    def test_labels(self, dataset: Dataset) -> np.ndarray:
        """What a method's scores are judged by. A few-shot episode numbers its own classes."""
        return np.asarray(dataset.labels[self.test])

    def kept_columns(self, dataset: Dataset, decoded: np.ndarray) -> dict[str, Any]:
        """The test rows' columns for `Scores.keep`, with labels as the data set numbers them."""
        return {"rows": self.test, "labels": dataset.labels[self.test], "predictions": decoded}


class Splitter(ABC):
    """Yields splits. A subclass is a frozen dataclass, whose fields join its jobs' keys.

    Example:
        >>> @dataclass(frozen=True)
        ... class LastRow(Splitter):
        ...     def splits(self, dataset, seed):
        ...         test = dataset.labelled[-1:]
        ...         yield Split(unrelated(dataset, dataset.labelled, test), test)
        >>> from transferlab.datasets.domain_pair import DomainPair
        >>> from transferlab.datasets.table import Table
        >>> data = DomainPair(Table.of(3, texts=["late", "lost", "late"]), [0, 1, 0], [1, 1, 1])
        >>> [(split.train, split.test) for split in LastRow().splits(data, seed=0)]
        [(array([1]), array([2]))]
    """

    @property
    def modules(self) -> tuple[str, ...]:
        return (type(self).__module__,)

    @property
    def budget_name(self) -> str:
        """What the report calls a split's `budget`."""
        return "budget"

    def describe(self, repeats: int) -> list[str]:
        """Sentences for the report's account of the protocol. `repeats` are of all seeds."""
        return []

    @abstractmethod
    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        """The same for every method. No test row may be related to a training row."""

    def for_method(self, options: MethodOptions) -> Self | None:
        """With only the budgets at which such a method runs; None if there are none."""
        return self


@dataclass(frozen=True)
class KFold(Splitter):
    """Repeated cross-validation on the `scored` rows. The independent unit is the group."""

    folds: int
    rounds: int
    source_limit: int
    """In a fold, source rows × the target's width is cut to this."""
    by_column: bool = False
    """Whether the groups are a column's, such as patients, and not just copies."""

    def source_rows(self, dataset: Dataset) -> int:
        return min(len(dataset.source), self.source_limit // dataset.target.width)

    def source_sample(self, dataset: Dataset, seed: int) -> np.ndarray:
        source = in_strata(dataset, dataset.source, generator("source rows", seed))
        return np.sort(source[: self.source_rows(dataset)])

    def auxiliary_sample(self, dataset: Dataset, seed: int) -> np.ndarray:
        width = sum(target.width for target in dataset.targets[1:])
        rows = generator("auxiliary rows", seed).permutation(dataset.auxiliary)
        return np.sort(rows[: self.source_limit // max(width, 1)])

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        scored, groups = dataset.scored, dataset.groups
        known = np.r_[self.source_sample(dataset, seed), dataset.labelled]
        parts = known, dataset.unlabelled, self.auxiliary_sample(dataset, seed)
        for number in range(self.rounds):
            random = generator("folds", seed, number)
            folds = stratified_folds(dataset.labels[scored], groups[scored], self.folds, random)
            repeats = repeat_numbers(seed, self.rounds * len(folds))[number * len(folds) :]
            for repeat, fold in zip(repeats, folds, strict=False):
                test = scored[fold]
                train, spare, others = (unrelated(dataset, rows, test) for rows in parts)
                yield Split(
                    train,
                    test,
                    repeat,
                    unlabelled=spare,
                    units=groups[test],
                    round=number,
                    auxiliary=others,
                )


def whole(dataset: Dataset) -> Split:
    """For the final fit, which has every label and tests nothing."""
    train = np.r_[dataset.source, dataset.labelled]
    return Split(train, _no_rows(), unlabelled=dataset.unlabelled, auxiliary=dataset.auxiliary)


def unrelated(dataset: Dataset, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Those of the rows that share no group with the others.

    Args:
        dataset: Whose `groups` say which rows are related.
        rows: The numbers of the rows to choose from.
        others: The numbers of the rows to keep apart from, such as a split's test rows.

    Example:
        >>> from transferlab.datasets.domain_pair import DomainPair
        >>> from transferlab.datasets.table import Table
        >>> data = DomainPair(Table.of(3, texts=["late", "lost", "late"]), [0, 1, 0], [1, 1, 1])
        >>> unrelated(data, np.arange(3), np.array([0]))
        array([1])
    """
    return rows.compress(~np.isin(dataset.groups[rows], dataset.groups[others]))


def in_strata(dataset: Dataset, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random order in which any beginning holds every class that it has room for."""
    return rows.take(stratified_order(dataset.target.strata(dataset.labels[rows]), random))


def repeat_numbers(seed: int, count: int) -> range:
    """1000 × seed + 0, 1, 2, ..., so that adding a seed renumbers nothing.

    Args:
        seed: The study's seed.
        count: The number of repeats for each seed.

    Example:
        >>> list(repeat_numbers(2, 3))
        [2000, 2001, 2002]
    """
    first = seed * max(REPEATS_PER_SEED, count)
    return range(first, first + count)


def resolve_splitter(entry: str | Mapping[str, object], path: str, folder: Path) -> Splitter:
    """The splitter in a file of the study folder's `methods/`, with the settings of `entry`."""
    settings = {"use": entry} if isinstance(entry, str) else dict(entry)
    if (name := str(settings.pop("use", ""))) not in (own := plug_in_files(folder / "methods")):
        raise ParameterError(path, unknown("splitter", name, own))
    code = import_plug_in("methods", own[name])
    defined = [kind for _, kind in getmembers(code, isclass) if kind.__module__ == code.__name__]
    kinds: list[Any] = [
        kind for kind in defined if issubclass(kind, Splitter) and not isabstract(kind)
    ]
    if len(kinds) != 1 or not all(map(is_dataclass, kinds)):
        problem = (
            f"methods/{own[name].name} needs one dataclass that extends Splitter, with `splits`"
        )
        raise ParameterError(path, problem)
    known: dict[str, Any] = {
        one.name: (one.type, ... if one.default is MISSING else one.default)
        for one in fields(kinds[0])
    }
    checked = validate(create_model("Options", __base__=Settings, **known), settings, path)
    return cast(Splitter, kinds[0](**dict(checked)))
