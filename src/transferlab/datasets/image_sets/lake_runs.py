"""Lake's 400 one-shot trials: 20 runs, each 20-way within one evaluation alphabet."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from transferlab.datasets.archives import read_zip
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Download
from transferlab.datasets.image_set import TRIALS, ImageSet
from transferlab.datasets.omniglot_files import ADDRESS, decode

ARCHIVE = Download(
    "all_runs.zip",
    (f"{ADDRESS}/one-shot-classification/all_runs.zip",),
    "437c1eeab0af8484112e1b4cc0f3d541ec727f7c47b9b202da738af9dfd6c325",
)
FILES = (ARCHIVE,)
SIDE = 105


def load(files: Mapping[str, Path], size: int) -> Dataset:
    pictures = read_zip(files[ARCHIVE.name], r"(run\d+)/(training|test)/(\w+)\.png")
    runs = read_zip(files[ARCHIVE.name], r"(run\d+)/class_labels\.txt")
    images, classes = [], []
    for (run,), text in runs.items():
        pairs = re.findall(r"test/(\w+)\.png\s+\S*training/(\w+)\.png", text.decode())
        for query, support in sorted(pairs, key=lambda pair: pair[1]):
            images.append(decode(pictures[run, "training", support], size))
            images.append(decode(pictures[run, "test", query], size))
            classes += [f"{run}/{support}"] * 2
    trials = np.arange(len(images)).reshape(len(runs), -1, 2)
    return replace(ImageSet.of(np.stack(images), classes), fixed_rows={TRIALS: trials})
