"""The paper's rule, with the confidence of a class-balanced linear SVM as each hypothesis."""

import numpy as np

from transferlab.methods.boosting.ensemble import Boosted, Record
from transferlab.methods.boosting.learners import RoundLearner
from transferlab.methods.boosting.rounds import Rule, boost
from transferlab.methods.boosting.rows import Rows
from transferlab.methods.boosting.votes import confidences, vote_weights
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.predictor import class_scores
from transferlab.methods.problem import Problem


class BalancedSvm(RoundLearner):
    """Its predictions are each class's confidence. It starts from the last round's solution."""

    def __init__(self, problem: Problem, cost: float) -> None:
        self._problem = problem
        self._solver = problem.solver_rows.solver()
        self._total_cost = cost * len(problem.labels) / problem.solver_rows.variance

    def fit(self, weights: np.ndarray) -> tuple[LinearModel, np.ndarray]:
        problem = self._problem
        shares = balance_classes(weights, problem.labels, problem.is_target)
        model = problem.solver_rows.model(self._solver.solve(self._total_cost * shares))
        return model, confidences(class_scores(self._solver.outputs))


def balance_classes(weights: np.ndarray, labels: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """Shares of the weight, where each domain keeps its own and its classes get equal parts.

    Balanced over both domains at once, one heavy target row would take the weight from all the
    source rows of its class.
    """
    shares = np.zeros(len(weights))
    for domain in (is_target, ~is_target):
        if len(rows := np.flatnonzero(domain & (weights > 0))):
            totals = np.bincount(labels[rows], weights[rows])
            part = totals.sum() / np.count_nonzero(totals)
            shares[rows] = weights[rows] / totals[labels[rows]] * part
    return np.asarray(shares / weights.sum())


def boost_confidences(problem: Problem, rounds: int, cost: float, source_weight: float) -> Boosted:
    labels, is_target = problem.labels, problem.is_target
    history = boost(
        [(BalancedSvm(problem, cost), np.ones(len(labels), bool))],
        lambda found: 1 - found[np.arange(len(labels)), labels],
        np.where(is_target, 1.0, source_weight),
        Rows.of(problem.features, labels, problem.target, is_target),
        Rule(rounds, problem.target.width, paper=True, learning_rate=1),
    )
    record = Record(
        np.array(history.target_errors), np.array(history.source_shares), history.weights
    )
    votes = vote_weights(np.array(history.strengths), last_half=True)
    return Boosted.of_voters(history.models, votes, "confidences", record)
