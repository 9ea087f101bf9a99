"""What a data set with several domains gives. Any two of them make a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.table import Table


@dataclass(frozen=True)
class DomainSet:
    table: Table
    labels: Sequence[str]
    domains: Sequence[str]
    """Each row's, among the data set's `DOMAINS`."""
    row_names: Sequence[str]
    groups: np.ndarray | None = None
    """Rows that share a number are related. By default, those with the same image or content."""
    images: Iterable[bytes] | None = None
    """The content of each row's image file, for a backbone."""
