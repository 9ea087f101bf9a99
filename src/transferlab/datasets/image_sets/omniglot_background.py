"""Omniglot's 30 background alphabets, for pretraining."""

from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Download
from transferlab.datasets.omniglot_files import ADDRESS, read_alphabets

ARCHIVE = Download(
    "images_background.zip",
    (f"{ADDRESS}/images_background.zip",),
    "ad41ab679c8b5d90b271ef46be6987cc81211774a695c29dcc5367b2b26ee640",
)
FILES = (ARCHIVE,)
SIDE = 105


def load(files: Mapping[str, Path], size: int) -> Dataset:
    return read_alphabets(files[ARCHIVE.name], size)
