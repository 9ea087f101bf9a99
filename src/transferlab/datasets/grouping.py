"""Numbering rows so that related ones share a number."""

from collections.abc import Hashable, Iterable

import numpy as np


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """Equal keys share a number. They count from 0, in the order in which they first appear."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], int)


def connected(count: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The same for rows that these pairs link, directly or through others."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), (count, count))
    return np.asarray(connected_components(links, directed=False)[1])
