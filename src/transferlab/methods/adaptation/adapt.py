"""The default where the target has no labels: `clustering`'s pseudo-labels, guarded against label
shift. The rule is our own.

The source's model labels the target first. If the predicted class shares are about equal, or about
the source's, clustering draws the pseudo-labels towards those shares. Otherwise it keeps to the
predicted shares, and its model is averaged with the source's. Where rows are few, or distances say
little about the label, the source's model is returned unchanged, to avoid negative transfer.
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
# Distances between predicted and expected class shares, where 1 is from equal shares to one class.
# Covariate shift alone can bias the source's model by as much as the first.
NO_LABEL_SHIFT, SURE_LABEL_SHIFT = 0.17, 0.27
# A class may be absent, so it is expected to have at most this many times its predicted rows.
MOST_GROWTH = 3
# The pull weakens beyond so many classes, since one class then cannot absorb all the others.
PULL_TO_PREDICTED, FEW_CLASSES = 0.9, 7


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
    if problem.categorical or not (
        _have_equal_lengths(source.features) and _have_equal_lengths(target)
    ):
        return model
    predicted = np.bincount(model.predict(target), minlength=classes) / target.shape[0]
    expected, confidence = expected_shares(predicted, class_shares(source.labels, classes))
    # Of two classes, clustering deepens a bias of the source's model as readily as it mends one.
    source_weight = (1 - confidence) * (1 if classes == 2 else 0.5)
    if source_weight == 1:
        return model
    shares = confidence * expected + (1 - confidence) * predicted
    pull = confidence * options.pull + (1 - confidence) * PULL_TO_PREDICTED * min(
        1, FEW_CLASSES / classes
    )
    adapted = learn_clusters(source, target, shares, pull, options)
    return (
        WeightedSum([model, adapted], np.array([source_weight, 1 - source_weight]))
        if source_weight
        else adapted
    )


def expected_shares(predicted: np.ndarray, in_source: np.ndarray) -> tuple[np.ndarray, float]:
    """Equal shares or the source's, whichever are nearer; and the confidence in them, 0 to 1."""
    usual = np.full(len(predicted), 1 / len(predicted)), in_source
    distances = [np.abs(predicted - shares).sum() / (2 - 2 / len(predicted)) for shares in usual]
    expected = np.minimum(usual[np.argmin(distances)], MOST_GROWTH * predicted)
    confidence = np.interp(min(distances), [NO_LABEL_SHIFT, SURE_LABEL_SHIFT], [1, 0])
    return expected / expected.sum(), float(confidence)


def _have_equal_lengths(features: Matrix) -> bool:
    """Whether the rows are of about one length, and have no gaps. Empty rows do not count."""
    lengths = np.sqrt((features * features).sum(axis=1))
    lengths = lengths[lengths != 0]
    return bool(len(lengths) and lengths.std() < WIDEST_SPREAD_OF_LENGTHS * lengths.mean())
