"""Small data sets, and `compare`'s graph on them."""

from pathlib import Path

import numpy as np

from transferlab.comparison.request import Request, propose
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.targets.number import NumberTarget
from transferlab.evaluation.budgets import Budgets
from transferlab.jobs import run_in_memory
from transferlab.studies.compare import TableComparison


def target_of(labels):
    return NumberTarget("y") if labels.dtype.kind == "f" else ClassTarget.numbered(labels.max() + 1)


def dataset_of(labels, is_target=True, groups=None, table=None):
    rows = np.arange(len(labels))
    domains = ~np.broadcast_to(is_target, len(rows))
    groups = rows if groups is None else groups
    return Dataset.of(table or Table(len(rows)), [(target_of(labels), labels)], domains, groups)


def split_of(dataset, budget, kind="ratio", seed=0):
    return next(Budgets("task", kind, [budget], 1).splits(dataset, seed))


def planned(target, sources, methods, **options):
    """The summary of a comparison of data frames, and a function that gives any job's context."""
    proposal = propose(Request(target=target, sources=sources, **options))
    files = {"target": "new", "sources": ["old"] * len(sources), "methods": methods}
    (summary,) = TableComparison(**proposal.settings | files).plan("own", Path()).labels
    return summary, lambda job: run_in_memory(
        job, {summary.preparation.selection.data: proposal.dataset}
    )
