"""Cluster the target's rows around the source's classes, and teach the learner those labels too.

Guesses are smoothed over neighbours (Zhou et al. 2004) and drawn towards the source's class shares
(Asano et al. 2020). So it hurts where the target's classes are far from those; `adapt` does not.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import linalg, sparse
from scipy.special import softmax

from transferlab.datasets.targets.classes import ClassTarget, class_shares
from transferlab.features.matrix import Matrix, as_dense, stacked
from transferlab.methods.adaptation.base import (
    ENOUGH_ROWS,
    AdaptingOptions,
    drawn,
    source_and_target,
    with_rows,
)
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem
from transferlab.options import Encoding

WIDEST, COMPONENTS_IF_WIDER = 2048, 128
RIDGE = 0.03
"""For each row of an average class. So two classes rest on a few strong directions."""
SHARPNESS = 20
"""From the discriminant's outputs, which aim at 0 and 1, to logarithms of probabilities."""
SOURCE_SAY = 0.2
"""The share of each round's outputs that is the source's alone, so that guesses cannot drift."""
NEIGHBOURS_SAY, HOPS = 0.5, 3
BALANCING_STEPS = 10
ROWS_AT_ONCE = 500
# Against the mean: a row with only weak links is hardly moved by them.
LEAST_DEGREE = 0.1


class ClusteringOptions(AdaptingOptions):
    settled: ClassVar[str] = "on other data sets"

    neighbours: int = Field(
        7, ge=0, description="Rows are linked if each is among so many nearest to the other."
    )
    rounds: int = Field(10, ge=0, description="How often the target's rows are labelled anew.")
    pull: float = Field(
        0.8,
        ge=0,
        le=1,
        description="Towards the expected class shares; 1 enforces them.",
    )
    most_rows: int = Field(
        5000, ge=1, description="Of more target rows, this many are drawn and clustered."
    )


class Options(ClusteringOptions):
    @property
    def encoding(self) -> Encoding:
        return "scaled"  # codes and gaps have no distances


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require(ClassTarget)
    source, target = source_and_target(problem, options.most_rows)
    shares = class_shares(source.labels, problem.target.width)
    return learn_clusters(source, target, shares, options.pull, options)


def learn_clusters(
    source: Problem, target: Matrix, shares: np.ndarray, pull: float, options: ClusteringOptions
) -> Predictor:
    """The learner's model of the source's labels and the target's guessed ones."""
    sample = source.rows(drawn(ENOUGH_ROWS, len(source.labels), source.seed))
    clusters = Clusters(sample, target, options.neighbours)
    guesses = clusters.memberships(options.rounds, shares, pull).argmax(axis=1)
    both = with_rows(source, target, np.r_[source.labels, guesses])
    return options.learn(both, np.r_[source.even_weights(), np.ones(len(guesses))])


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
