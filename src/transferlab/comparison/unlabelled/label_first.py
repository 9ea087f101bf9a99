"""The new rows that are most worth labelling: uncertain ones, spread over all the new data."""

import numpy as np

from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.unlabelled.space import MOST_ROWS, Space, distinct
from transferlab.datasets.sampling import generator

FEWEST, FOR_EACH_CLASS, MOST = 30, 3, 200


def label_first(prepared: PreparedData, space: Space, answers: np.ndarray) -> np.ndarray:
    """`answers` are the model's for the new rows. Any beginning of the list is a good choice."""
    examples, random = prepared.examples, generator("label first")
    rows = examples.new
    if examples.classes:
        second, first = np.partition(answers, -2, axis=1)[:, -2:].T
        doubts = 1 - (first - second) + 1e-9
    else:
        doubts = np.ones(len(rows))
    # Of very many rows, the doubtful ones are the likelier to be looked at.
    order = rows[np.argsort(random.exponential(size=len(rows)) / doubts, kind="stable")]
    labelled = examples.labelled[:MOST_ROWS]
    looked_at = np.setdiff1d(distinct(prepared, np.r_[labelled[: MOST_ROWS // 2], order]), labelled)
    if not len(looked_at):
        return looked_at
    doubts = doubts[looked_at - rows[0]]
    if not examples.classes:  # a number is the less certain, the further off any label is
        doubts = space.distances(looked_at, space.known).min(axis=1) + 1e-9
    distances = space.distances(looked_at, looked_at)
    gaps = np.full(len(looked_at), distances.max() + 1e-9)
    if len(labelled):
        gaps = np.minimum(gaps, space.distances(looked_at, labelled).min(axis=1))
    count = np.clip(FOR_EACH_CLASS * (examples.classes or 0), FEWEST, MOST)
    return np.asarray(looked_at[spread_out(distances, gaps, doubts, int(count))])


def spread_out(
    distances: np.ndarray, gaps: np.ndarray, doubts: np.ndarray, count: int
) -> list[int]:
    """Takes in turn the doubtful row whose label would lie nearest to most other doubtful rows.

    `gaps` are the rows' distances from a label. A lone oddity speaks for no other row, and a row
    beside a chosen one adds nothing, so neither comes early.
    """
    chosen: list[int] = []
    for _ in range(min(count, len(gaps))):
        worth = doubts * ((gaps - distances).clip(0) @ doubts)
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        gaps = np.minimum(gaps, distances[chosen[-1]])
    return chosen
