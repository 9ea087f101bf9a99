"""TrAdaBoost for two or more classes."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.methods.boosting.base import BaseTrAdaBoost
from transferlab.methods.boosting.rounds import (
    BoostingRows,
    RoundLearner,
    Rule,
    boost,
    one_for_each_row,
)
from transferlab.methods.options import CLASSIFIER_COST, SOURCE_WORTH
from transferlab.methods.problem import domain_weights

# Margins of ±1 then give a probability of 0.98.
MARGIN_TO_LOGIT = 2.0


class TrAdaBoostClassifier(ClassifierMixin, BaseTrAdaBoost):
    """TrAdaBoost (Dai et al. 2007): boosting that turns down the source rows which disagree with
    the target, against negative transfer. It follows scikit-learn's conventions.

    Args:
        estimator: Any scikit-learn classifier or pipeline. One that takes no `sample_weight` is
            fitted on weighted resamples. The default is a linear SVM with warm starts.
        n_estimators: The most rounds to run.
        random_state: Seeds `estimator` and the resampling. The default learner is deterministic.
        algorithm: "stabilised" or "paper". The latter is the published rule from equal weights,
            and ignores `source_worth` and `learning_rate`. docs/tradaboost.md compares the two.
        source_worth: At the start, the whole source weighs as much as this many target rows.
        learning_rate: Scales the exponent by which misclassified target rows gain weight. None
            means 0.25 / n_estimators for the default learner, and 0.25 for any other.
        dynamic: Stop the source's weight from drifting to the target (Al-Stouhi and Reddy 2011).
        cost: The default learner's C for one target row, on features of total variance 1. None
            chooses it by leave-one-out on the target rows.

    Attributes:
        estimators_: Each round's model, which predicts indices into `classes_`.
        estimator_weights_: Each round's vote.
        target_errors_: Each round's weighted error ε on the target rows.
        source_shares_: The source's share of the weight in each round.
        row_weights_: The training rows' final weights, summing to 1.

    Example:
        >>> X = np.array([[0], [1], [2], [7], [8], [9], [1], [8]])
        >>> y = ["low", "low", "high", "high", "high", "high", "low", "high"]
        >>> model = TrAdaBoostClassifier().fit(X, y, is_target=np.arange(8) >= 6)
        >>> model.predict([[0], [9]]).tolist()
        ['low', 'high']
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"is_target": True, "sources": True}
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseTrAdaBoost._parameter_constraints,
        "dynamic": ["boolean"],
    }

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        random_state: Any = None,
        *,
        algorithm: str = "stabilised",
        source_worth: float = SOURCE_WORTH,
        learning_rate: float | None = None,
        dynamic: bool = False,
        cost: float | None = CLASSIFIER_COST,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.algorithm = algorithm
        self.source_worth = source_worth
        self.learning_rate = learning_rate
        self.dynamic = dynamic
        self.cost = cost

    def fit(
        self, X: Any, y: Any, is_target: Any = None, sources: Any = None, sample_weight: Any = None
    ) -> Self:
        """Fit on the rows of both domains.

        Args:
            X: The features, dense or sparse; or whatever `estimator` takes, such as texts.
            y: Each row's class.
            is_target: True for the target's rows. Without it, every row is one.
            sources: Each row's source, if there are several. Every round then keeps the one that
                does best on the target (Yao and Doretto 2010).
            sample_weight: Frequency weights: 2 counts a row twice.

        Example:
            >>> X, y = np.array([[-1], [1]] * 3), [0, 1, 1, 0, 0, 1]
            >>> sources = np.repeat(["alike", "opposite", "new"], 2)
            >>> model = TrAdaBoostClassifier().fit(X, y, sources == "new", sources)
            >>> model.row_weights_[sources == "opposite"]
            array([0., 0.])
        """
        self._validate_params()
        X, y = self._checked(X, y)
        check_classification_targets(y)
        rows = BoostingRows.of(X, y, ClassTarget.numbered(0), is_target, sample_weight)
        self.classes_, labels = np.unique(rows.labels, return_inverse=True)
        if len(present := np.unique(labels[rows.is_target])) < 2:
            only = self.classes_[present[0]]
            raise ValueError(
                f"the target rows hold only one class, {only}; at least two are needed"
            )
        target = ClassTarget.numbered(len(self.classes_))
        return self.fit_rows(replace(rows, labels=labels, target=target), sources)

    def fit_rows(self, rows: BoostingRows, sources: Any = None) -> Self:
        """For rows that are checked already, with labels numbered from 0."""
        labels, is_target, paper = rows.labels, rows.is_target, self.algorithm == "paper"
        masks = _source_masks(sources, rows)
        weights = rows.counts.copy()
        for mask in () if paper else masks:
            weights[mask] = domain_weights(
                labels[mask], is_target[mask], rows.target, self.source_worth, rows.counts[mask]
            )
        worth = max(weights[mask].sum() for mask in masks)
        learners = list(zip(self._learners(rows, weights, worth, len(masks)), masks, strict=True))
        if not paper:
            learners = _screen_sources(learners, weights, labels, is_target)
        source = "dynamic" if self.dynamic else "drifts"
        rule = Rule(self.n_estimators, rows.target.width, paper, self._rate(), source)
        kept = None if paper else labels
        history = boost(learners, lambda found: 1.0 * (found != labels), weights, rows, rule, kept)
        self._set_attributes(history, rows)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Only the late rounds vote there, and they are fitted to the few hardest rows.
        tags.classifier_tags.poor_score = self.algorithm == "paper"
        return tags

    def predict(self, X: Any) -> np.ndarray:
        best = self._ensemble_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Shares of the vote; for the default learner, a softmax of its mean margins."""
        return self._probabilities(self._ensemble_scores(X))

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._ensemble_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The prediction had boosting stopped after each round."""
        for scores in self._staged_scores(X):
            yield self.classes_[scores.argmax(axis=1)]

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        yield from map(self._probabilities, self._staged_scores(X))

    @property
    def _votes_with_margins(self) -> bool:
        return self.estimator is None and self.algorithm != "paper"

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(MARGIN_TO_LOGIT * scores, axis=1) if self._votes_with_margins else scores

    def _ensemble_scores(self, X: Any) -> np.ndarray:
        return deque(self._staged_scores(X), maxlen=1)[0]

    def _staged_scores(self, X: Any) -> Iterator[np.ndarray]:
        """The weighted mean of the rounds' ballots, updated as the set of voters changes."""
        X = self._checked_for_prediction(X)
        total: Any = 0.0
        counted = np.zeros(len(self.estimators_))
        for rounds in range(1, len(self.estimators_) + 1):
            votes = self._votes(rounds)
            for index in np.flatnonzero(votes != counted[:rounds]):
                ballot = self._ballot(self.estimators_[index], X)
                total = total + (votes[index] - counted[index]) * ballot
            counted[:rounds] = votes
            mean = total / votes.sum()
            yield mean if self._votes_with_margins else mean.clip(0, 1)

    def _ballot(self, model: Any, X: Any) -> np.ndarray:
        if self._votes_with_margins:
            return np.asarray(model.scores(X))
        return np.asarray(np.eye(len(self.classes_))[np.ravel(model.predict(X))])


def _source_masks(sources: Any, rows: BoostingRows) -> list[np.ndarray]:
    """For each source, a mask of its rows and the target's."""
    is_target = rows.is_target
    if sources is None or is_target.all():
        return [np.ones(len(is_target), bool)]
    names = one_for_each_row(sources, len(rows.kept), "sources")[rows.kept]
    return [is_target | (names == name) for name in np.unique(names[~is_target])]


def _screen_sources(
    learners: list[tuple[RoundLearner, np.ndarray]],
    weights: np.ndarray,
    labels: np.ndarray,
    is_target: np.ndarray,
) -> list[tuple[RoundLearner, np.ndarray]]:
    """Put the best source first, and zero the weights of any that is worse than chance.

    Boosting cannot tell sources apart where the learner is able to fit both domains at once.
    """
    advantages = [
        _recall_above_chance(learner, weights * (mask & ~is_target), labels, is_target)
        for learner, mask in learners
    ]
    kept = []
    for index in np.argsort(np.negative(advantages), kind="stable"):
        if advantages[index] < -1e-9:
            weights[learners[index][1] & ~is_target] = 0
        else:
            kept.append(learners[index])
    return kept or learners[:1]


def _recall_above_chance(
    learner: RoundLearner, source_weights: np.ndarray, labels: np.ndarray, is_target: np.ndarray
) -> float:
    """How far above chance a model of the source alone is on the target rows, class by class."""
    known = np.unique(labels[source_weights > 0])
    shared = np.intersect1d(labels[is_target], known)
    if not len(shared):
        return 0.0
    right = learner.fit(source_weights)[1] == labels
    recalls = [right[is_target & (labels == label)].mean() for label in shared]
    return float(np.mean(recalls) - 1 / len(known))
