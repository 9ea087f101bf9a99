"""The splitters of multi-task and pseudo-task studies, which train once and test on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError
from transferlab.evaluation.splitters import Split, Splitter, repeat_numbers, unrelated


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
