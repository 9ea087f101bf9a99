"""Fourteen public tables, each read as `compare` would read a user's two files."""

from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets import table_files
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domains import wine
from transferlab.datasets.table_pairs import PAIRS

FILES = (*table_files.FILES, *wine.FILES)
TASKS = tuple(PAIRS)


def load(files: Mapping[str, Path], task: str) -> Dataset:
    from transferlab.datasets.user_files.tables import read_tables
    from transferlab.datasets.user_pair import pair_of

    pair = PAIRS[task](files)
    settings = pair.target, [pair.source]
    return pair_of(*read_tables(*settings, label=pair.label, task=pair.task, group=pair.group))
