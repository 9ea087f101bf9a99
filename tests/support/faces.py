"""A data set in the form of MTFL, made of noise."""

from dataclasses import replace

import numpy as np

from transferlab.datasets.annotated.faces import TARGETS
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.inputs import ResizedPixelInput
from transferlab.datasets.table import Table


def made_up_faces(test_seed=1, without=None):
    """One in four of its 8 test faces is a man, and three in four of the 40 others.

    `without` has the rows that lack a label, by target.
    """
    parts = (np.random.default_rng(test_seed), 8), (np.random.default_rng(0), 40)
    images = np.vstack([random.integers(0, 255, (n, 72, 72), np.uint8) for random, n in parts])
    points = np.vstack([random.uniform(35, 65, (n, 10)) for random, n in parts])
    is_test = np.arange(48) < 8
    pixels = ResizedPixelInput(images, np.where(is_test, 48, 72), np.tile([150, 100], (48, 1)))
    gender = ((np.arange(48) % 4 == 0) ^ is_test).astype(int)
    labels = list(zip(TARGETS, [points, *np.zeros((3, 48), int), gender], strict=True))
    for target, column in labels:
        column[(without or {}).get(target.name, [])] = target.missing
    dataset = Dataset.of(Table(48, [pixels]), labels)
    return replace(dataset, fixed_rows={"test": np.arange(8)})
