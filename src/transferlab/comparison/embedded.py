"""Which of a user's texts or images go through a backbone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from transferlab.comparison.folds import in_class_order
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.sampling import generator
from transferlab.datasets.user_files.examples import Examples


def embedded_rows(items: Sequence[Any], examples: Examples, characters: int) -> np.ndarray:
    """Of images, all but the source's other classes, which serve only for pretraining.

    Of texts, the rows that need an answer, and others at random up to so many characters.
    """
    if isinstance(items, ImageFiles):
        return np.flatnonzero(examples.has_label | examples.is_target)
    random, lengths = generator("embedded rows"), np.array(list(map(len, items)))
    source = in_class_order(examples, examples.source, random)
    spare = random.permutation(np.setdiff1d(examples.unlabelled, examples.new))
    # Unlabelled rows only serve one method, and so get a smaller part.
    limits = (source, characters), (spare, characters // 4)
    taken = (rows[lengths[rows].cumsum() <= limit] for rows, limit in limits)
    return np.concatenate([examples.labelled, *taken, examples.new])


def picked(items: Sequence[Any], rows: np.ndarray) -> Sequence[Any]:
    return items[rows] if isinstance(items, ImageFiles) else [items[row] for row in rows]


def scattered(vectors: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """With NaN in the other rows."""
    every = np.full((count, vectors.shape[1]), np.nan, vectors.dtype)
    every[rows] = vectors
    return every
