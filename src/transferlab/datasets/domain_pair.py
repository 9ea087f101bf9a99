"""What a data set in `domains/` gives for one task."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.table import Table


@dataclass(frozen=True)
class DomainPair:
    table: Table
    labels: np.ndarray
    is_target: np.ndarray
    row_names: list[str]
    """Where each row comes from, for the list of most and least trusted rows."""
