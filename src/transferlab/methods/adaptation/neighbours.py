"""A sparse graph that joins rows which are among each other's nearest."""

import numpy as np
from scipy import sparse

ROWS_AT_ONCE = 500
# Against the mean: a row with only weak links is hardly moved by them.
LEAST_DEGREE = 0.1


def mutual_neighbours(directions: np.ndarray, count: int) -> sparse.csr_array:
    """For rows of unit length, a matrix that averages over each one's neighbours, by likeness."""
    rows = len(directions)
    if not (count := min(count, rows - 1)):
        return sparse.csr_array((rows, rows), dtype=np.float32)
    nearest, cosines = np.empty((rows, count), int), np.empty((rows, count), np.float32)
    for start in range(0, rows, ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        found = directions[block] @ directions.T
        np.fill_diagonal(found[:, start:], -np.inf)
        nearest[block] = np.argpartition(found, -count, axis=1)[:, -count:]
        cosines[block] = np.take_along_axis(found, nearest[block], axis=1)
    starts = count * np.arange(rows + 1)
    links = sparse.csr_array((cosines.clip(0).ravel() ** 3, nearest.ravel(), starts), (rows, rows))
    links = links.minimum(links.T)
    degrees = links.sum(axis=1)
    return sparse.diags_array(1 / (degrees + LEAST_DEGREE * degrees.mean() + 1e-12)) @ links
