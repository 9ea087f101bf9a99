"""Target leakage: columns that predict the label almost perfectly by themselves.

Such a column was often filled in after the outcome. It may also be honest, so it is only named.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator, stratified_folds
from transferlab.datasets.targets.target import Target
from transferlab.evaluation.splitters import in_strata

FOLDS, MOST_ROWS = 5, 2000
# As a share of the trivial loss, out of fold. That is about 98% of two even classes.
MOST_LOSS_ON_CLASSES, MOST_LOSS_ON_NUMBERS = 0.1, 0.05
# With fewer orders of the labels than this for each column, one may fit them by chance.
ORDERS_FOR_EACH_COLUMN = 1000


@dataclass(frozen=True)
class Leak:
    column: str
    score: float
    """Of that column alone, out of fold, in the metric of the comparison."""


def find_leaks(dataset: Dataset, target: Target, metric: str) -> list[Leak]:
    """The best predictor first. A text is never one, nor is a table's only column."""
    random = generator("leaks")
    rows = in_strata(dataset, dataset.scored, random)[:MOST_ROWS]
    table, labels = dataset.table.rows(rows), dataset.labels[rows]
    names = [*table.number_names, *table.category_names]
    uncommon = len(rows) - np.unique(labels, return_counts=True, axis=0)[1].max()
    orders = comb(len(rows), min(uncommon, len(rows) // 2))
    if len(set(names)) + table.has_text + (
        table.images is not None
    ) < 2 or orders < ORDERS_FOR_EACH_COLUMN * len(names):
        return []
    folds = stratified_folds(labels, dataset.groups[rows], FOLDS, random)
    perfect, found = target.encode(labels), []
    trivial = ((perfect - perfect.mean(axis=0)) ** 2).sum()
    allowed = MOST_LOSS_ON_NUMBERS * trivial
    if target.is_categorical:  # even an exact threshold misses a row beside it, which costs 2
        allowed = MOST_LOSS_ON_CLASSES * trivial + min(2, trivial / 5)
    clock = dataset.columns and dataset.columns.clock
    for name, values in zip(names, [*table.numbers.T, *table.categories.T], strict=True):
        if clock and name == clock.column:  # it is known beforehand, and these folds flatter it
            continue
        predictions, loss = np.empty(perfect.shape), 0.0
        for fold, predicted in _out_of_fold(values, perfect, folds):
            predictions[fold], loss = predicted, loss + ((predicted - perfect[fold]) ** 2).sum()
            if loss > allowed:  # most columns end here, in the first fold
                break
        else:
            found.append((loss, name, target.score(metric, predictions, labels)))
    best: dict[str, Leak] = {}  # a date or a vector is several numbers under one name
    for _, name, score in sorted(found):
        best.setdefault(name, Leak(name, score))
    return list(best.values())


def _out_of_fold(
    values: np.ndarray, perfect: np.ndarray, folds: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each value predicts its mean label. A new number lies on the line between its neighbours."""
    distinct, codes = np.unique(values, return_inverse=True)
    is_number = np.isfinite(distinct) & (values.dtype.kind == "f")
    for fold in folds:
        train = np.delete(np.arange(len(values)), fold)
        counts, totals = np.bincount(codes[train], minlength=len(distinct)), 0 * perfect
        np.add.at(totals, codes[train], perfect[train])
        means = totals[: len(distinct)] / np.maximum(counts, 1)[:, None]
        means[counts == 0] = perfect[train].mean(axis=0)
        known, new = is_number & (counts > 0), is_number & (counts == 0)
        for output in means.T if known.any() else ():
            output[new] = np.interp(distinct[new], distinct[known], output[known])
        yield fold, means[codes[fold]]
