"""Wine quality (Cortez et al. 2009): a taster's score from chemistry, from white wine to red."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table

ADDRESS = "https://archive.ics.uci.edu/ml/machine-learning-databases/wine-quality"
WHITE = Download(
    "winequality-white.csv",
    (f"{ADDRESS}/winequality-white.csv",),
    "76c3f809815c17c07212622f776311faeb31e87610d52c26d87d6e361b169836",
)
RED = Download(
    "winequality-red.csv",
    (f"{ADDRESS}/winequality-red.csv",),
    "4a402cf041b025d4566d954c3b9ba8635a3a8a01e039005d97d6a710278cf05e",
)
FILES = (WHITE, RED)
TASKS = ("white-to-red", "development")
RESIDUAL_SUGAR = 3


def load(files: Mapping[str, Path], task: str) -> Dataset:
    white, red = (np.loadtxt(files[file.name], delimiter=";", skiprows=1) for file in FILES)
    if task == "development":  # for choosing settings: white wines only, from sweeter to dry
        return _pair(white, white[:, RESIDUAL_SUGAR] < 2.5)
    both = np.concatenate([white, red])
    return _pair(both, np.arange(len(both)) >= len(white))


def _pair(rows: np.ndarray, is_target: np.ndarray) -> Dataset:
    # Both colours are measured alike, and 20 red wines would give an unsteady scale.
    names = [f"wine {number} (quality {row[-1]:g})" for number, row in enumerate(rows, 1)]
    table = Table.of(len(rows), numbers=rows[:, :-1])
    return DomainPair(table, rows[:, -1], is_target, names, numeric=True, share_a_scale=True)
