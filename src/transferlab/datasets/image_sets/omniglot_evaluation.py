"""Omniglot's 20 evaluation alphabets: 659 characters, not rotated."""

from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Download
from transferlab.datasets.omniglot_files import ADDRESS, read_alphabets

ARCHIVE = Download(
    "images_evaluation.zip",
    (f"{ADDRESS}/images_evaluation.zip",),
    "1f61a8f3366785b057fc117d9228e78a16e3d976c8953b2a10fcc74cf0609cee",
)
FILES = (ARCHIVE,)
SIDE = 105


def load(files: Mapping[str, Path], size: int) -> Dataset:
    return read_alphabets(files[ARCHIVE.name], size)
