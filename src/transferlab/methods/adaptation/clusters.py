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
RIDGE = 0.03
"""For each row of an average class. So two classes rest on a few strong directions."""
SHARPNESS = 20
"""From the discriminant's outputs, which aim at 0 and 1, to logarithms of probabilities."""
SOURCE_SAY = 0.2
"""The share of each round's outputs that is the source's alone, so that guesses cannot drift."""
NEIGHBOURS_SAY, HOPS = 0.5, 3
BALANCING_STEPS = 10


class Clusters:
    def __init__(self, source: Problem, target: Matrix, neighbours: int) -> None:
        members = source.target.encode(source.labels).astype(np.float32)
        sizes = members.sum(axis=0)
        self._class_size = sizes[sizes > 0].mean()
        self._unseen = np.where(sizes > 0, 0, -np.inf).astype(np.float32)
        weights = members @ (self._class_size / sizes.clip(1))  # every class weighs the same
        known, rows = _directions(source.features, target, weights)
        self._graph = mutual_neighbours(rows, neighbours)
        ridge = RIDGE / int((sizes > 0).sum()) * np.eye(rows.shape[1], dtype=np.float32)
        totals = known.T @ (members * weights[:, None])
        known *= weights[:, None] ** 0.5
        products = known.T @ known + len(known) * ridge
        self._by_source = rows @ linalg.cho_solve(linalg.cho_factor(products), totals)
        products += rows.T @ rows + len(rows) * ridge
        inverse_root = linalg.lapack.strtri(linalg.cholesky(products))[0]
        self._rows, self._totals = rows @ inverse_root, inverse_root.T @ totals
        self._leverages = (self._rows**2).sum(axis=1, keepdims=True)

    def memberships(self, rounds: int, shares: np.ndarray, pull: float) -> np.ndarray:
        """(target rows, classes). With a `pull` of 1 the classes get `shares`; with 0, any."""
        guesses = self._guess(self._by_source, shares, pull)
        for _ in range(rounds):
            outputs = self._rows @ (self._totals + self._rows.T @ guesses)
            # A row has no say in its own output, or its first guess would stand.
            outputs = (outputs - self._leverages * guesses) / (1 - self._leverages)
            # Least squares favours large classes, which would swallow the others.
            sizes = self._class_size + guesses.sum(axis=0)
            outputs *= (sizes.mean() / sizes) ** ((1 + pull) / 2)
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
    for _ in range(BALANCING_STEPS):
        found = chances.T @ (1 / (chances @ factors)) / len(chances)
        factors = (((shares + 1e-9) / (found + 1e-9)) ** pull).astype(np.float32)
    return np.asarray(chances * factors / (chances @ factors)[:, None])


def _directions(source: Matrix, target: Matrix, weights: np.ndarray) -> list[np.ndarray]:
    """Both domains as dense rows of unit length, seen from the centre of the source's classes."""
    rows = stacked(source.astype(np.float32), target.astype(np.float32))
    if rows.shape[1] > WIDEST:
        from sklearn.utils.extmath import randomized_svd

        axes = randomized_svd(rows, COMPONENTS_IF_WIDER, n_iter=2, random_state=0)[2]
        rows = _unit(rows @ axes.T)
    rows = as_dense(rows)
    rows -= weights @ rows[: len(weights)] / weights.sum()
    return np.split(_unit(rows), [len(weights)])


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))
