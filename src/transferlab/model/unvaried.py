"""Columns that have one value in all the labelled rows, and others in the source."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.table import Table
from transferlab.features.levels import UNKNOWN, CategoryEncoder
from transferlab.parts import Part


@dataclass(frozen=True)
class Unvaried(Part):
    """Only the source knows what they do, and no labelled row can show that a method ignores it."""

    tag = "unvaried"

    numbers: np.ndarray
    values: np.ndarray
    """Those columns of numbers, and the labelled rows' value in each; NaN if they have none."""
    categories: np.ndarray
    levels: CategoryEncoder
    """Those columns of categories, and the labelled rows' levels."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Unvaried | None":
        others = np.r_[dataset.source, dataset.auxiliary]
        own, source = (dataset.table.rows(rows) for rows in (dataset.labelled, others))
        if not len(source):
            return None
        numbers = np.flatnonzero(~_varies(own.numbers) & _varies(source.numbers))
        codes = [np.where(one.categories < 0, np.nan, one.categories) for one in (own, source)]
        categories = np.flatnonzero(~_varies(codes[0]) & _varies(codes[1]))
        if not len(numbers) + len(categories):
            return None
        every = np.ones(len(own), bool)
        levels = CategoryEncoder.fit(own.categories[:, categories], own.level_names, every)
        return cls(numbers, np.fmax.reduce(own.numbers[:, numbers]), categories, levels.portable())

    def are_left_by(self, table: Table) -> np.ndarray:
        """For each row, whether it has another value in one of them."""
        numbers, levels = table.numbers[:, self.numbers], self.levels.find(table)
        other_number = (numbers != self.values) & ~np.isnan(numbers)
        return np.asarray(np.c_[other_number, levels[:, self.categories] == UNKNOWN].any(axis=1))


def _varies(columns: np.ndarray) -> np.ndarray:
    return np.asarray(np.fmax.reduce(columns) > np.fmin.reduce(columns))
