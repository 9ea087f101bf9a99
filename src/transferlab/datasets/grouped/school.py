"""School (Goldstein 1991, from MALSAR): pupils' exam scores, with each school as a domain."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table
from transferlab.datasets.targets.number import NumberTarget

MATRICES = Download(
    "school.mat",
    (
        "https://raw.githubusercontent.com/jiayuzhou/MALSAR/"
        "fb9751594983df020ddc4f7e4a40520ee7c37989/data/school.mat",
    ),
    "57fb3238fdd03a9aa17276e2ce18d9bbb5d128c3261e794fe6233b58b6909068",
)
FILES = (MATRICES,)
TASK = "exam-scores"


def load(files: Mapping[str, Path]) -> Dataset:
    from scipy.io import loadmat  # here, so that planning does not wait for it

    stored = loadmat(files[MATRICES.name])
    features, scores = stored["X"].ravel(), stored["Y"].ravel()
    schools = np.repeat(np.arange(len(scores)), list(map(len, scores)))
    dataset = Dataset.of(
        # Stored as bytes, which would overflow in any product.
        Table.of(len(schools), numbers=np.vstack(features).astype(float)),
        [(NumberTarget("score"), np.vstack(scores).ravel().astype(float))],
        domains=schools,
        groups=np.arange(len(schools)),  # pupils with equal columns are still different pupils
    )
    return replace(dataset, domain_names=[str(number + 1) for number in range(len(scores))])
