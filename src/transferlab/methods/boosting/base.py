"""What the TrAdaBoost classifier and regressor share: input checks, learners and the vote."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state, get_tags
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from transferlab.methods.boosting.ensemble import vote_weights
from transferlab.methods.boosting.learners import (
    ColumnScaling,
    ScikitLearner,
    WarmLinearLearner,
)
from transferlab.methods.boosting.rounds import (
    BoostingRows,
    History,
    RoundLearner,
    one_for_each_row,
)
from transferlab.methods.linear.design import SolverRows
from transferlab.methods.linear.tuning import choose_cost


class BaseTrAdaBoost(BaseEstimator):
    estimator: Any
    n_estimators: int
    random_state: Any
    algorithm: str
    source_worth: float
    learning_rate: float | None
    cost: float | None

    # Routed without being asked for: a fit that lost the mask would treat every row as target.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"is_target": True}

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit", "predict"]), None],
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        "algorithm": [StrOptions({"stabilised", "paper"})],
        "source_worth": [Interval(Real, 0, np.inf, closed="both")],
        "learning_rate": [Interval(Real, 0, 1, closed="right"), None],
        "cost": [Interval(Real, 0, None, closed="neither"), None],
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if hasattr(self.estimator, "__sklearn_tags__"):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags

    def _checked(self, X: Any, *y: Any, **settings: Any) -> Any:
        if self.estimator is None:
            return validate_data(self, X, *y, accept_sparse="csr", dtype=np.float64, **settings)
        if not hasattr(X, "iloc") and not (isinstance(X, list) and X and isinstance(X[0], str)):
            # Whether NaN or text will do is for the learner to say.
            lenient = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
            if getattr(X, "ndim", 2) == 2 or X.dtype.kind not in "OU":
                return validate_data(self, X, *y, **lenient, **settings)
        # A data frame or a list of texts goes as it is to a pipeline that knows what to do with it.
        validate_data(self, X, skip_check_array=True, reset=settings.get("reset", True))
        if not y:
            return X
        names = getattr(self, "feature_names_in_", None)
        labels = validate_data(self, y=y[0], **settings)
        if names is not None:
            self.feature_names_in_ = names
        return X, one_for_each_row(labels, len(X), "y")

    def _checked_for_prediction(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._checked(X, reset=False)

    def _rate(self) -> float:
        if self.algorithm == "paper":
            return 1.0
        # Weak learners need boosting. The default learner's mistakes are mostly noise, so there
        # all rounds together take the step that another learner takes in one.
        return self.learning_rate or 0.25 / (self.n_estimators if self.estimator is None else 1)

    def _learners(
        self, rows: BoostingRows, weights: np.ndarray, worth: float, count: int = 1
    ) -> list[RoundLearner]:
        """A learner for each of `count` sources. The default one's weights sum to `worth`."""
        if isinstance(self.estimator, RoundLearner):
            return [self.estimator] * count
        if self.estimator is None:
            counts = None if (rows.counts == 1).all() else rows.counts
            scaling = None if rows.are_scaled else ColumnScaling.fit(rows.features, rows.counts)
            scaled = scaling.transform(rows.features) if scaling else rows.features
            solver_rows = SolverRows(scaled, rows.labels, rows.target, counts)

            def tuned(weights: np.ndarray) -> float:
                costs = weights * (worth / weights.sum() / solver_rows.variance)
                return choose_cost(
                    solver_rows.matrix, solver_rows.targets, costs, rows.is_target, rows.copies
                )

            # In regression the best cost depends on the source's weight, which each round changes.
            each_round = self.algorithm == "stabilised" and not rows.target.is_categorical
            fixed = self.cost or (None if each_round else tuned(weights))
            return [
                WarmLinearLearner(
                    solver_rows, lambda weights: worth * (fixed or tuned(weights)), scaling
                )
                for _ in range(count)
            ]
        random = np.random.RandomState(check_random_state(self.random_state).randint(2**31 - 1))
        estimator = self._numbered_estimator()
        return [ScikitLearner(estimator, rows, random)] * count

    def _numbered_estimator(self) -> Any:
        """The learner sees classes as 0, 1, 2, ..., so its class weights must name them so too."""
        estimator, names = clone(self.estimator), list(getattr(self, "classes_", ()))
        for key, weights in estimator.get_params().items():
            if key.endswith("class_weight") and isinstance(weights, dict):
                if unknown := [name for name in weights if name not in names]:
                    raise ValueError(f"{key} names {unknown}, which are not among the classes")
                estimator.set_params(**{key: {names.index(name): w for name, w in weights.items()}})
        return estimator

    def _set_attributes(self, history: History, rows: BoostingRows) -> None:
        self.estimators_ = history.models
        self.strengths_ = np.array(history.strengths)
        self.target_errors_ = np.array(history.target_errors)
        self.source_shares_ = np.array(history.source_shares)
        self.row_weights_ = np.zeros(len(rows.kept))
        self.row_weights_[rows.kept] = history.weights
        self.estimator_weights_ = self._votes(len(history.models))

    def _votes(self, rounds: int) -> np.ndarray:
        return vote_weights(self.strengths_[:rounds], self.algorithm == "paper")
