"""What a data set in `objects/` gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

SIDE = 140
NO_LABEL = -1


@dataclass(frozen=True)
class Pictures:
    images: Iterator[np.ndarray]
    """Grey bytes, SIDE × SIDE, decoded one at a time."""
    labels: np.ndarray
    """NO_LABEL marks an image of no class, which can serve only as unlabelled data."""
    class_names: np.ndarray
