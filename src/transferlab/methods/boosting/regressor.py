"""TrAdaBoost.R2 and its two-stage form (Pardoe and Stone 2010)."""

from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import brentq
from sklearn.base import RegressorMixin
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import Interval, StrOptions

from transferlab.methods.boosting.base import BaseTrAdaBoost, target_mask
from transferlab.methods.boosting.learners import Learner
from transferlab.methods.boosting.rounds import History, Rule, boost
from transferlab.methods.boosting.votes import vote_weights, weighted_median
from transferlab.methods.options import REGRESSOR_COST, SOURCE_WORTH
from transferlab.methods.weights import domain_weights

WORTH_MULTIPLES = (1, 8, 0.25)
SOURCE_RULES = {"paper": "drifts", "stabilised": "relative", "two-stage": "frozen"}


class TrAdaBoostRegressor(RegressorMixin, BaseTrAdaBoost):
    """Boosting for numbers that turns down the source rows which disagree with the target.

    A row's loss is its residual over the largest residual, and the rounds' predictions are
    combined by a weighted median. Parameters and attributes are those of `TrAdaBoostClassifier`,
    with ridge regression as the default learner, and these:

    Parameters
    ----------
    algorithm : {"stabilised", "paper", "two-stage"}, default="stabilised"
        "stabilised" starts the source at 8, 1, 1/4 or 0 times `source_worth`, whichever
        cross-validates best on the target.
        "two-stage" raises the target's share of the weight in steps up to 1, boosts the target
        rows alone at each step, and keeps the step that cross-validates best on the target.
    steps : int, default=10
        The number of such steps.
    cv : int, default=5
        The number of folds of target rows in either cross-validation.

    Attributes
    ----------
    step_errors_, step_shares_ : for "two-stage", each step's cross-validated squared error and
        the target's share of its weight.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseTrAdaBoost._parameter_constraints,
        "algorithm": [StrOptions({"stabilised", "paper", "two-stage"})],
        "steps": [Interval(Integral, 2, None, closed="left")],
        "cv": [Interval(Integral, 2, None, closed="left")],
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
        cost: float = REGRESSOR_COST,
        steps: int = 10,
        cv: int = 5,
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

    def fit(self, X: Any, y: Any, is_target: Any = None) -> Self:
        """`is_target` is True for the target's rows; without it every row is one."""
        self._validate_params()
        X, y = self._checked(X, y, y_numeric=True)
        y, is_target = y.astype(float), target_mask(is_target, len(y))
        if self.algorithm == "two-stage" and not is_target.all():
            weights = self._best_step(X, y, is_target)
            worth = is_target.sum() / weights[is_target].sum()
        else:
            weights = self._starting_weights(y, is_target, None)
            if self.algorithm == "stabilised" and 1 < is_target.sum() < len(y):
                weights = self._best_start(X, y, is_target)
            worth = weights.sum()
        self._keep(self._boost(self._learners(X, y, None, worth)[0], y, weights, is_target))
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

    def _boost(
        self, learner: Learner, y: np.ndarray, weights: np.ndarray, is_target: np.ndarray
    ) -> History:
        source = SOURCE_RULES[self.algorithm]
        rule = Rule(self.n_estimators, 2, self.algorithm == "paper", self._rate(), source)
        used = weights > 0
        return boost(
            [(learner, used)], lambda found: _losses(found, y, used), weights, is_target, rule
        )

    def _folds(self, y: np.ndarray, is_target: np.ndarray) -> list[np.ndarray]:
        """Target rows, dealt out in the order of their labels so that each fold spans the range."""
        target = np.flatnonzero(is_target)
        ordered, count = target[np.argsort(y[target], kind="stable")], min(self.cv, len(target))
        return [ordered[start::count] for start in range(count)]

    def _best_start(self, X: Any, y: np.ndarray, is_target: np.ndarray) -> np.ndarray:
        """Residuals drain a bad source too slowly, so its starting weight is cross-validated."""
        multiples = WORTH_MULTIPLES if self.source_worth else ()
        starts = [domain_weights(y, is_target, None, m * self.source_worth) for m in multiples]
        starts.append(is_target.astype(float))

        def squared_error(weights: np.ndarray) -> float:
            learner, total = self._learners(X, y, None, weights.sum())[0], 0.0
            for fold in self._folds(y, is_target):
                training = np.isin(np.arange(len(y)), fold, invert=True)
                _, predictions = learner.fit(weights * training)
                total += float(np.sum((predictions[fold] - y[fold]) ** 2))
            return total

        errors = [squared_error(weights) for weights in starts[:-1]]
        # Some learners cannot be fitted to as few rows as the target has by itself.
        with suppress(ValueError):
            errors.append(squared_error(starts[-1]))
        return starts[int(np.argmin(errors)) if errors else -1]

    def _best_step(self, X: Any, y: np.ndarray, is_target: np.ndarray) -> np.ndarray:
        target = np.flatnonzero(is_target)
        if len(target) < 2:
            raise ValueError("the two-stage form needs at least 2 target rows to cross-validate")
        folds = self._folds(y, is_target)
        self.step_shares_ = np.linspace(is_target.mean(), 1, self.steps)
        weights, candidates, errors = np.full(len(y), 1 / len(y)), [], []
        for step, share in enumerate(self.step_shares_):
            learner = self._learners(X, y, None, len(target) / share)[0]
            if step:
                losses = _losses(learner.fit(weights)[1], y, weights > 0)
                weights = _shrink_source(weights, losses, is_target, share)
            residuals = []
            for fold in folds:
                kept = weights.copy()
                kept[target] *= len(target) / (len(target) - len(fold))
                kept[fold] = 0
                history = self._boost(learner, y, kept, is_target)
                each = _predictions(history.models, _safe_indexing(X, fold))
                votes = vote_weights(np.array(history.strengths), last_half=False)
                residuals.append(weighted_median(each, votes) - y[fold])
            candidates.append(weights)
            errors.append(np.mean(np.concatenate(residuals) ** 2))
        self.step_errors_ = np.array(errors)
        return candidates[int(np.argmin(errors))]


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
