"""Cluster the target's rows around the source's classes, and teach the learner those labels too.

Guesses are smoothed over neighbours (Zhou et al. 2004) and drawn towards the source's class shares
(Asano et al. 2020). So it hurts where the target's classes are far from those; `adapt` does not.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.datasets.targets.classes import ClassTarget, class_shares
from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation.base import (
    ENOUGH_ROWS,
    AdaptingOptions,
    drawn,
    source_and_target,
    with_rows,
)
from transferlab.methods.adaptation.clusters import Clusters
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem
from transferlab.options import Encoding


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
