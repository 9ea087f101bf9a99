"""Running the TrAdaBoost estimators over one of the pipeline's learners."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.targets.number import NumberTarget
from transferlab.methods.boosting.classifier import TrAdaBoostClassifier
from transferlab.methods.boosting.ensemble import Boosted, Record, Vote
from transferlab.methods.boosting.learners import RoundLearner, resample
from transferlab.methods.boosting.regressor import TrAdaBoostRegressor
from transferlab.methods.boosting.rows import Rows
from transferlab.methods.learners import linear
from transferlab.methods.learning import Learner
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


@dataclass(frozen=True)
class _Rounds(RoundLearner):
    problem: Problem
    learner: Learner
    random: np.random.RandomState

    def fit(self, weights: np.ndarray) -> tuple[Predictor, np.ndarray]:
        problem, rows = self.problem, np.flatnonzero(weights)
        weights = weights[rows] / weights[rows].mean()
        if not self.learner.options.takes_weights:
            rows, weights = resample(rows, weights, self.random), np.ones(len(rows))
        model: Predictor
        if problem.target.is_categorical and len(only := np.unique(problem.labels[rows])) == 1:
            nothing = np.zeros((problem.features.shape[1], problem.target.width))
            model = LinearModel(nothing, problem.target.encode(only)[0], numeric=False)
        else:
            model = self.learner.fit(problem.rows(rows), weights)
        return model, model.predict(problem.features)


def boost_learner(
    problem: Problem, learner: Learner, sources: np.ndarray | None = None, **settings: object
) -> Boosted:
    """`settings` are the estimators' parameters. A classifier tries the `sources` one by one."""
    problem.require(ClassTarget, NumberTarget)
    is_categorical = problem.target.is_categorical
    estimator: Any = TrAdaBoostClassifier() if is_categorical else TrAdaBoostRegressor()
    estimator.set_params(**settings)
    if not isinstance(learner.options, linear.Options):
        random = np.random.RandomState(problem.random_state)
        estimator.set_params(estimator=_Rounds(problem, learner, random))
    elif (cost := learner.options.cost) is not None:  # the estimators warm-start this learner
        estimator.set_params(cost=None if cost == "tuned" else cost)
    rows = Rows.of(problem.features, problem.labels, problem.target, problem.is_target)
    rows = replace(rows, are_scaled=True)  # its baseline takes the features as they are
    vote: Vote = "median"
    if is_categorical:
        estimator.fit_rows(rows, sources)
        vote = "ballots" if estimator.algorithm == "paper" else "scores"
    else:
        estimator.fit_rows(rows)
    record = Record(estimator.target_errors_, estimator.source_shares_, estimator.row_weights_)
    return Boosted.of_voters(estimator.estimators_, estimator.estimator_weights_, vote, record)
