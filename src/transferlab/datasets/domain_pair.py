"""What a `domains` study is given for one task, by a benchmark and by a user's files alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.table import Table


@dataclass(frozen=True)
class DomainPair:
    table: Table
    labels: np.ndarray
    """Classes, by any names or numbers; or quantities, if `numeric`."""
    is_target: np.ndarray
    row_names: Sequence[str] = ()
    """Where each row comes from, for the report's most and least trusted rows."""
    numeric: bool = False
    groups: np.ndarray | None = None
    """Rows that share a number are related. By default, those are that repeat one another."""
    test_on_other_groups: bool = False
    """Whether labels come from half of the target's groups, and the others are the test."""
    share_a_scale: bool = False
    """Whether numbers are standardised over both domains' rows, and not by the target's."""
    notes: Sequence[str] = ()
    """Sentences for the report's account of the protocol."""
    images: ImageFiles | Iterable[bytes] | None = None
    """Each row's image, for a backbone: as a file among the data set's, or as a file's content."""
    class_names: Sequence[str] = ()
    """If `labels` are positions among these. Predictions are given by these names."""
    sources: np.ndarray | None = None
    """If there are several, each row's source, by any name or number. The target's is ignored."""
