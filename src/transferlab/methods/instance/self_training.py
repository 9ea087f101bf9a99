"""Self-training (Nigam et al. 2000), against covariate shift: pseudo-label the unlabelled target
rows with a first model, learn from those labels, and repeat.

The first model is `weighted-pooled`; the later ones see no source row. On words, with the linear
learner, they are multinomial naive Bayes, as in the paper, and otherwise the learner's.
Pseudo-labels follow the labelled rows' class shares.
"""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.special import softmax

from transferlab.datasets.targets.classes import ClassTarget, with_unseen
from transferlab.features.matrix import Matrix, stacked
from transferlab.methods.learners import linear
from transferlab.methods.learning import WeightedOptions
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Declined, Problem

# Words fill a far smaller share of a matrix than category levels or numbers do.
DENSEST_TEXT = 0.05


class Options(WeightedOptions):
    family: ClassVar[str] = "self-training"

    rounds: int = Field(10, ge=1, description="How often to pseudo-label and learn again.")
    smoothing: float = Field(0.05, gt=0, description="What naive Bayes adds to each word's total.")

    @property
    def transductive(self) -> bool:
        return True

    @property
    def uses_source(self) -> bool:
        return self.source_worth > 0

    @property
    def without_source(self) -> Self:
        return self.model_copy(update={"source_worth": 0.0})


def fit(problem: Problem, options: Options) -> Predictor:
    problem.require(ClassTarget)
    if problem.unlabelled is None or not problem.unlabelled.shape[0]:
        raise Declined("there are no unlabelled target rows")
    weights = problem.weights(options.source_worth)
    model = options.learn(problem, weights)
    target = problem.rows(problem.is_target)
    shares = np.bincount(target.labels, weights[problem.is_target], problem.target.width)
    shares = with_unseen(shares / shares.sum(), np.bincount(target.labels, minlength=len(shares)))
    features = stacked(target.features, problem.unlabelled)
    is_text = isinstance(options.full_learner.options, linear.Options)
    is_text = is_text and sparse.issparse(features) and features.min() >= 0
    is_text = is_text and features.nnz < DENSEST_TEXT * np.prod(features.shape)
    one_hot = problem.target.encode(target.labels)
    for _ in range(options.rounds):
        pseudo_labels = _pseudo_labels(model.scores(problem.unlabelled), shares / shares.sum())
        if is_text:
            model = _naive_bayes(features, np.vstack([one_hot, pseudo_labels]), options.smoothing)
        else:
            labels = np.r_[target.labels, pseudo_labels.argmax(axis=1)]
            # Together the pseudo-labelled rows weigh as much as the labelled rows.
            row_weights = np.r_[
                np.ones(len(one_hot)),
                np.full(len(pseudo_labels), len(one_hot) / len(pseudo_labels)),
            ]
            if problem.row_weights is not None:
                row_weights[: len(one_hot)] = problem.row_weights[problem.is_target]
            rows = np.arange(len(labels))
            extended = replace(
                problem,
                features=features,
                labels=labels,
                is_target=rows >= 0,
                groups=rows,
                domains=None,
                row_weights=None,
            )
            model = options.learn(extended, row_weights)
    return model


def _pseudo_labels(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Sharpened class probabilities, rescaled until their means are `shares`."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    probabilities = softmax(4 * centred / (centred.std() or 1), axis=1) + 1e-12
    for _ in range(20):
        probabilities *= shares / (probabilities.mean(axis=0) + 1e-300)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return np.asarray(probabilities)


def _naive_bayes(features: Matrix, soft_labels: np.ndarray, smoothing: float) -> LinearModel:
    totals = features.T @ soft_labels
    # A word that only the source uses would count for whichever class has fewer words.
    used = totals.sum(axis=1, keepdims=True) > 0
    totals = totals + smoothing
    logs = np.log(totals / (totals * used).sum(axis=0)) * used
    return LinearModel(logs, np.zeros(logs.shape[1]), numeric=False)
