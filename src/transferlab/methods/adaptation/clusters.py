"""Labelling the target's rows by the clusters that they form around the source's classes.

Each round refits a least-squares discriminant to the source's labels and the target's guessed ones.
That is a prototype for each class, in a space where what varies within either domain counts for
less. Only the guesses change between rounds, so the covariance is factored once.
"""

import numpy as np
from scipy import linalg
from scipy.special import softmax

from transferlab.features.matrix import Matrix, as_dense, stacked
from transferlab.methods.adaptation.neighbours import mutual_neighbours
from transferlab.methods.problem import Problem

WIDEST, COMPONENTS_IF_WIDER = 2048, 128
RIDGE = 0.5
"""For rows of unit length and weight."""
SHARPNESS = 15
"""From the discriminant's outputs, which aim at 0 and 1, to logarithms of probabilities."""
SOURCE_SAY = 0.2
"""The share of each round's outputs that is the source's alone, so that guesses cannot drift."""
NEIGHBOURS_SAY, HOPS = 0.5, 3
SIZE_POWER = 0.75
BALANCING_STEPS = 10
GRAPH_RIDGE = 1.0
TARGET_WEIGHT = 1.0


class Clusters:
    def __init__(self, source: Problem, target: Matrix, neighbours: int) -> None:
        members = np.eye(source.classes or 0, dtype=np.float32)[source.labels]
        sizes = members.sum(axis=0)
        self._class_size = sizes[sizes > 0].mean()
        self._unseen = np.where(sizes > 0, 0, -np.inf).astype(np.float32)
        weights = members @ (self._class_size / sizes.clip(1))  # every class weighs the same
        known, rows = _directions(source.features, target, weights)
        weighted = known * weights[:, None]
        totals, products = weighted.T @ members, weighted.T @ known
        within = products - totals @ totals.T / self._class_size
        self._graph = mutual_neighbours(_whitened(rows, within), neighbours)
        products += RIDGE * np.eye(len(products), dtype=np.float32)
        self._by_source = rows @ linalg.cho_solve(linalg.cho_factor(products), totals)
        root = _inverse_root(products + TARGET_WEIGHT * (rows.T @ rows))
        self._rows, self._totals = rows @ root, root.T @ totals
        self._leverages = TARGET_WEIGHT * (self._rows**2).sum(axis=1, keepdims=True)

    def memberships(self, rounds: int, shares: np.ndarray, pull: float) -> np.ndarray:
        """(target rows, classes). With a `pull` of 1 the classes get `shares`; with 0, any."""
        guesses = self._guess(self._by_source, shares, pull)
        for _ in range(rounds):
            outputs = self._rows @ (self._totals + TARGET_WEIGHT * (self._rows.T @ guesses))
            # A row has no say in its own output, or its first guess would stand.
            outputs = (outputs - self._leverages * guesses) / (1 - self._leverages)
            # Least squares favours large classes, which would swallow the others.
            sizes = self._class_size + TARGET_WEIGHT * guesses.sum(axis=0)
            outputs *= (sizes.mean() / sizes) ** SIZE_POWER
            outputs = (1 - SOURCE_SAY) * outputs + SOURCE_SAY * self._by_source
            guesses = self._guess(outputs, shares, pull)
        return guesses

    def _guess(self, outputs: np.ndarray, shares: np.ndarray, pull: float) -> np.ndarray:
        chances = softmax(SHARPNESS * outputs + self._unseen, axis=1)
        own = smoothed = _balanced(chances, shares, pull)
        for _ in range(HOPS):
            smoothed = (1 - NEIGHBOURS_SAY) * own + NEIGHBOURS_SAY * (self._graph @ smoothed)
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def _balanced(chances: np.ndarray, shares: np.ndarray, pull: float) -> np.ndarray:
    """Sinkhorn's scaling, with the classes' totals held only loosely (Chizat et al. 2018)."""
    factors = np.ones(len(shares), np.float32)
    for _ in range(BALANCING_STEPS if pull else 0):
        found = chances.T @ (1 / (chances @ factors)) / len(chances)
        factors = (((shares + 1e-9) / (found + 1e-9)) ** pull).astype(np.float32)
    return np.asarray(chances * factors / (chances @ factors)[:, None])


def _directions(source: Matrix, target: Matrix, weights: np.ndarray) -> list[np.ndarray]:
    """Both domains as dense rows of unit length, seen from the centre of the source's classes."""
    rows = stacked(source, target)
    if rows.shape[1] > WIDEST:
        from sklearn.utils.extmath import randomized_svd

        rows = rows.astype(np.float32)
        axes = randomized_svd(rows, COMPONENTS_IF_WIDER, n_iter=3, random_state=0)[2]
        rows = _unit(rows @ axes.T)
    rows = as_dense(rows)
    rows = (rows - weights @ rows[: len(weights)] / weights.sum()).astype(np.float32)
    return np.split(_unit(rows), [len(weights)])


def _whitened(rows: np.ndarray, within: np.ndarray) -> np.ndarray:
    ridge = max(GRAPH_RIDGE * np.trace(within) / len(within), 1e-2)
    return _unit(rows @ _inverse_root(within + ridge * np.eye(len(within), dtype=np.float32)))


def _inverse_root(products: np.ndarray) -> np.ndarray:
    return np.asarray(linalg.lapack.strtri(linalg.cholesky(products))[0])


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))
