"""Mushroom (Schlimmer 1987): edible or poisonous, from tapering to enlarging stalks."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table

RECORDS = Download(
    "agaricus-lepiota.data",
    ("https://archive.ics.uci.edu/ml/machine-learning-databases/mushroom/agaricus-lepiota.data",),
    "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e",
)
FILES = (RECORDS,)
TASKS = ("edible-vs-poisonous", "development")
STALK_SHAPE = 10
CAP_SURFACE = 2


def load(files: Mapping[str, Path], task: str) -> Dataset:
    rows = np.loadtxt(files[RECORDS.name], delimiter=",", dtype=str)
    if task == "development":  # for choosing settings: only the other task's source rows
        return _pair(rows[rows[:, STALK_SHAPE] == "t"], CAP_SURFACE, "s")
    return _pair(rows, STALK_SHAPE, "e")


def _pair(rows: np.ndarray, divider: int, target_value: str) -> Dataset:
    columns = [column for column in range(1, rows.shape[1]) if column != divider]
    table = Table.of(len(rows), categories={str(c): rows[:, c].tolist() for c in columns})
    names = [f"mushroom {number} (class {row[0]})" for number, row in enumerate(rows, 1)]
    return DomainPair(
        table,
        (rows[:, 0] == "p").astype(int),
        rows[:, divider] == target_value,
        names,
        class_names=["edible", "poisonous"],
    )
