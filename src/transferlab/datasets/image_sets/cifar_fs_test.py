"""The 20 test classes of CIFAR-FS."""

from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets.cifar_files import ARCHIVE, OWN_SIDE, read_split
from transferlab.datasets.dataset import Dataset

FILES = (ARCHIVE,)
SIDE = OWN_SIDE
MAY_BE_SHOWN = False  # no licence is stated


def load(files: Mapping[str, Path], size: int) -> Dataset:
    return read_split(files[ARCHIVE.name], "test", size)
