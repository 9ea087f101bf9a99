"""TrAdaBoost.R2 and its two-stage form (Pardoe and Stone 2010)."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import brentq
from sklearn.base import RegressorMixin
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import Interval, StrOptions

from transferlab.datasets.targets.number import NumberTarget
from transferlab.methods.boosting.base import BaseTrAdaBoost
from transferlab.methods.boosting.ensemble import vote_weights, weighted_median
from transferlab.methods.boosting.rounds import BoostingRows, History, RoundLearner, Rule, boost
from transferlab.methods.options import SOURCE_WORTH
from transferlab.methods.problem import Declined

WORTH_MULTIPLES = (1, 8, 0.25)
SOURCE_RULES = {"paper": "drifts", "stabilised": "relative", "two-stage": "frozen"}


class TrAdaBoostRegressor(RegressorMixin, BaseTrAdaBoost):
    """TrAdaBoost.R2 (Pardoe and Stone 2010): boosting for numbers that turns down the source rows
    which disagree with the target. It follows scikit-learn's conventions.

    A row's loss is its residual over the largest residual, and the rounds' predictions are
    combined by a weighted median.

    Args:
        estimator: Any scikit-learn regressor or pipeline. One that takes no `sample_weight` is
            fitted on weighted resamples. The default is ridge regression.
        n_estimators: The most rounds to run.
        random_state: Seeds `estimator` and the resampling. The default learner is deterministic.
        algorithm: "stabilised" starts the source at 8, 1, 1/4 or 0 times `source_worth`,
            whichever cross-validates best on the target. "paper" starts from equal weights.
            "two-stage" raises the target's share of the weight in steps up to 1, boosts the
            target rows alone at each step, and keeps the step that cross-validates best.
        source_worth: The source's weight as a whole, in target rows.
        learning_rate: As in `TrAdaBoostClassifier`.
        cost: The inverse of the default learner's penalty, on features of total variance 1. None
            chooses it by leave-one-out on the target rows.
        steps: The number of steps of "two-stage".
        cv: The folds of either cross-validation: their number, or a list of (training rows, test
            rows). Only target rows are ever held out.

    Attributes:
        step_errors_: For "two-stage", each step's cross-validated squared error.
        step_shares_: For "two-stage", the target's share of the weight at each step. The other
            attributes are those of `TrAdaBoostClassifier`.

    Example:
        >>> X = np.arange(60.0)[:, None]
        >>> is_target = np.arange(60) % 6 == 0
        >>> y = 2 * X[:, 0] + np.where(is_target, 0, 30)  # the source lies higher
        >>> TrAdaBoostRegressor().fit(X, y, is_target).predict([[10]]).round()
        array([20.])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseTrAdaBoost._parameter_constraints,
        "algorithm": [StrOptions({"stabilised", "paper", "two-stage"})],
        "steps": [Interval(Integral, 2, None, closed="left")],
        "cv": [Interval(Integral, 2, None, closed="left"), list],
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
        cost: float | None = None,
        steps: int = 10,
        cv: int | list[tuple[Any, Any]] = 5,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.algorithm = algorithm
        self.source_worth = source_worth
        self.learning_rate = learning_rate
        self.cost = cost
        self.steps = steps
        self.cv = cv

    def fit(self, X: Any, y: Any, is_target: Any = None, sample_weight: Any = None) -> Self:
        """Fit on the rows of both domains.

        Args:
            X: The features, dense or sparse; or whatever `estimator` takes, such as texts.
            y: Each row's number.
            is_target: True for the target's rows. Without it, every row is one.
            sample_weight: Frequency weights: 2 counts a row twice.

        Example:
            >>> X, y = np.array([[1], [2], [3], [4]]), np.array([2, 4, 6, 8])
            >>> TrAdaBoostRegressor().fit(X, y, is_target=[False, False, True, True]).n_features_in_
            1
        """
        self._validate_params()
        X, y = self._checked(X, y, y_numeric=True)
        return self.fit_rows(
            BoostingRows.of(X, y.astype(float), NumberTarget("y"), is_target, sample_weight)
        )

    def fit_rows(self, rows: BoostingRows) -> Self:
        """For rows that are checked already."""
        weights = rows.counts if self.algorithm == "paper" else rows.weights(self.source_worth)
        if self.algorithm == "two-stage" and not rows.is_target.all():
            weights = self._best_step(rows)
        elif self.algorithm == "stabilised" and 1 < rows.is_target.sum() < len(weights):
            weights = self._best_start(rows)
        self._set_attributes(self._boost(self._learner(rows, weights), rows, weights), rows)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return weighted_median(self._each_prediction(X), self.estimator_weights_)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The prediction had boosting stopped after each round."""
        predictions = self._each_prediction(X)
        for rounds in range(1, len(self.estimators_) + 1):
            yield weighted_median(predictions[:, :rounds], self._votes(rounds))

    def _each_prediction(self, X: Any) -> np.ndarray:
        X = self._checked_for_prediction(X)
        return _predictions(self.estimators_, X)

    def _learner(self, rows: BoostingRows, weights: np.ndarray) -> RoundLearner:
        worth = rows.counts[rows.is_target].sum() * weights.sum() / weights[rows.is_target].sum()
        return self._learners(rows, weights, worth)[0]

    def _boost(self, learner: RoundLearner, rows: BoostingRows, weights: np.ndarray) -> History:
        source = SOURCE_RULES[self.algorithm]
        rule = Rule(self.n_estimators, 2, self.algorithm == "paper", self._rate(), source)
        used = weights > 0
        return boost(
            [(learner, used)], lambda found: _losses(found, rows.labels, used), weights, rows, rule
        )

    def _folds(self, rows: BoostingRows) -> list[np.ndarray]:
        """Folds of the target rows, stratified by label so that each spans the whole range."""
        if isinstance(self.cv, list):
            numbers = np.flatnonzero(rows.kept)
            return [np.flatnonzero(np.isin(numbers, test) & rows.is_target) for _, test in self.cv]
        target = np.flatnonzero(rows.is_target)
        ordered = target[np.argsort(rows.labels[target], kind="stable")]
        count = min(self.cv, len(target))
        return [ordered[start::count] for start in range(count)]

    def _best_start(self, rows: BoostingRows) -> np.ndarray:
        """Residuals drain a bad source too slowly, so its starting weight is cross-validated."""
        multiples = WORTH_MULTIPLES if self.source_worth else ()
        starts = [rows.weights(multiple * self.source_worth) for multiple in (*multiples, 0)]

        def squared_error(weights: np.ndarray) -> float:
            learner, total = self._learner(rows, weights), 0.0
            for fold in self._folds(rows):
                training = np.isin(np.arange(len(weights)), fold, invert=True)
                _, predictions = learner.fit(weights * training)
                total += float(rows.counts[fold] @ (predictions - rows.labels)[fold] ** 2)
            return total

        return starts[int(np.argmin(_errors_of(starts, squared_error)))]

    def _best_step(self, rows: BoostingRows) -> np.ndarray:
        is_target, labels = rows.is_target, rows.labels
        if is_target.sum() < 2:
            raise ValueError("the two-stage form needs at least 2 target rows to cross-validate")
        steps = [rows.counts / rows.counts.sum()]
        self.step_shares_ = np.linspace(steps[0][is_target].sum(), 1, self.steps)
        for share in self.step_shares_[1:]:
            _, predictions = self._learner(rows, steps[-1]).fit(steps[-1])
            losses = _losses(predictions, labels, steps[-1] > 0)
            steps.append(_shrink_source(steps[-1], losses, is_target, share))

        def squared_error(weights: np.ndarray) -> float:
            learner, total = self._learner(rows, weights), 0.0
            for fold in self._folds(rows):
                kept = weights.copy()
                kept[fold] = 0
                kept[is_target] *= weights[is_target].sum() / kept[is_target].sum()
                history = self._boost(learner, rows, kept)
                each = _predictions(history.models, _safe_indexing(rows.features, fold))
                votes = vote_weights(np.array(history.strengths), last_half=False)
                total += rows.counts[fold] @ (weighted_median(each, votes) - labels[fold]) ** 2
            return float(total / rows.counts[is_target].sum())

        self.step_errors_ = _errors_of(steps, squared_error)
        return np.asarray(steps[int(np.argmin(self.step_errors_))])


def _errors_of(starts: list[np.ndarray], error: Callable[[np.ndarray], float]) -> np.ndarray:
    """The error of each start. The last, the target alone, is too few for some learners."""
    errors = np.array([*map(error, starts[:-1]), np.inf])
    with suppress(ValueError, Declined):
        errors[-1] = error(starts[-1])
    return errors


def _predictions(models: list[Any], X: Any) -> np.ndarray:
    return np.column_stack([np.ravel(model.predict(X)) for model in models])


def _losses(predictions: np.ndarray, y: np.ndarray, used: np.ndarray) -> np.ndarray:
    residuals = np.abs(predictions - y) * used
    largest = residuals.max()
    return np.asarray(residuals / largest if largest > 1e-12 * np.abs(y).max() else 0 * residuals)


def _shrink_source(
    weights: np.ndarray, losses: np.ndarray, is_target: np.ndarray, share: float
) -> np.ndarray:
    """Multiply the source's weights by β^loss, with the β that gives the target this share."""
    source, losses = weights[~is_target], losses[~is_target]
    wanted = weights[is_target].sum() * (1 - share) / share

    def excess(rate: float) -> float:
        return float(source @ np.exp(-rate * losses) - wanted)

    # Rows without a loss keep their weight under any β, so the rest of the way is even.
    rate = brentq(excess, 0, 500) if excess(500) < 0 < excess(0) else 500
    shrunk = weights.copy()
    shrunk[~is_target] = source * np.exp(-rate * losses)
    shrunk[~is_target] *= wanted / max(shrunk[~is_target].sum(), 1e-300)
    return np.asarray(shrunk / shrunk.sum())
