"""The default where the target has no labels: clustering, with no faith in the classes' shares.

The source's model labels the target first. If the classes then look even, or like the source's,
clustering draws them towards those shares. If not, it keeps to the shares that were found, and the
source's model keeps a say. Where nearness tells little of the label, that model stands as it is.
"""

import numpy as np

from transferlab.datasets.targets.classes import class_shares
from transferlab.features.matrix import Matrix
from transferlab.methods.adaptation.base import target_rows
from transferlab.methods.adaptation.clustering import ClusteringOptions, learn_clusters
from transferlab.methods.predictor import Predictor, WeightedSum
from transferlab.methods.problem import Problem

# With fewer target rows, the classes that happen to be among them gain an unfair hold.
FEWEST_ROWS, FEWEST_ROWS_A_CLASS = 100, 3
# Embeddings and weighted words have one length; a table's standardised columns do not.
WIDEST_SPREAD_OF_LENGTHS = 0.1
# Between sets of shares, where 1 is from equal ones to a single class. Up to the first, a shift of
# domain explains the distance; from the second, the classes themselves must have changed.
EXPLAINED, UNEXPLAINED = 0.17, 0.27
# No class is expected to have more than this many times the rows found for it, as it may be absent.
MOST_GROWTH = 3
# The pull to the shares found. It weakens beyond so many classes, as one cannot swallow them all.
HOLD, FEW_CLASSES = 0.9, 7


class Options(ClusteringOptions):
    pass


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require_source()
    source, classes = problem.rows(~problem.is_target), problem.target.width
    model = options.learn(source, source.even_weights())
    target = target_rows(problem, options.most_rows)
    if not problem.target.is_categorical or classes < 2:
        return model
    if target.shape[0] < max(FEWEST_ROWS, FEWEST_ROWS_A_CLASS * classes):
        return model
    if problem.categorical or not (_are_directions(source.features) and _are_directions(target)):
        return model
    found = np.bincount(model.predict(target), minlength=classes) / target.shape[0]
    expected, belief = expected_shares(found, class_shares(source.labels, classes))
    # Of two classes, clustering deepens a bias of the source's model as readily as it mends one.
    source_say = (1 - belief) * (1 if classes == 2 else 0.5)
    if source_say == 1:
        return model
    shares = belief * expected + (1 - belief) * found
    pull = belief * options.pull + (1 - belief) * HOLD * min(1, FEW_CLASSES / classes)
    adapted = learn_clusters(source, target, shares, pull, options)
    return (
        WeightedSum([model, adapted], np.array([source_say, 1 - source_say]))
        if source_say
        else adapted
    )


def expected_shares(found: np.ndarray, in_source: np.ndarray) -> tuple[np.ndarray, float]:
    """Equal shares or the source's, whichever are nearer those found; and a belief from 0 to 1."""
    usual = np.full(len(found), 1 / len(found)), in_source
    distances = [np.abs(found - shares).sum() / (2 - 2 / len(found)) for shares in usual]
    expected = np.minimum(usual[np.argmin(distances)], MOST_GROWTH * found)
    belief = np.interp(min(distances), [EXPLAINED, UNEXPLAINED], [1, 0])
    return expected / expected.sum(), float(belief)


def _are_directions(features: Matrix) -> bool:
    """Whether the rows are of about one length, and have no gaps. Empty rows do not count."""
    lengths = np.sqrt((features * features).sum(axis=1))
    lengths = lengths[lengths != 0]
    return bool(len(lengths) and lengths.std() < WIDEST_SPREAD_OF_LENGTHS * lengths.mean())
