"""The default with no target labels: cluster, but assume even classes only if they look so."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from transferlab.methods.adaptation.base import at_most, target_rows
from transferlab.methods.adaptation.clustering import ClusteringOptions, learn_with_guesses
from transferlab.methods.adaptation.clusters import Clusters
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem
from transferlab.methods.weights import class_shares


class Options(ClusteringOptions):
    settled: ClassVar[str] = "on other data sets"


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    source = problem.rows(~problem.is_target)
    target = at_most(options.most_rows, target_rows(problem), problem.seed)
    values = target.data if sparse.issparse(target) else target
    gappy = problem.categorical or np.isnan(values).any() or np.isnan(source.features.sum())
    if not problem.classes or target.shape[0] < 20 or gappy:
        return options.learn(source, source.even_weights())
    shares = class_shares(source.labels, problem.classes)
    guesses = Clusters(source, target, options.neighbours).memberships(options.rounds, shares, 0)
    return learn_with_guesses(source, target, guesses, options)
