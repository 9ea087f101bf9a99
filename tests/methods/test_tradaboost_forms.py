"""The paper's reading and the multi-source form, as methods of a study."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.problems import as_problem, domains
from transferlab.methods.boosting.fitting import BalancedSvm, balance_classes
from transferlab.methods.instance import multi_source_tradaboost, tradaboost, tradaboost_paper


def wide_problem():
    """With more columns than rows, as in text, an SVM gets every target row right."""
    return as_problem(*domains(source=150, target=10, width=400)[:3])


def test_the_papers_rule_acts_on_confidences_where_bare_labels_leave_it_no_error():
    problem = wide_problem()
    bare = tradaboost.fit(problem, tradaboost.Options(algorithm="paper", rounds=100)).record
    model = tradaboost_paper.fit(problem, tradaboost_paper.Options())
    assert not bare.target_errors.any()
    assert ((model.record.target_errors > 0) & (model.record.target_errors < 0.5)).all()
    assert model.record.source_shares[0] == pytest.approx(150 / 160)
    assert (np.diff(model.record.source_shares) < 0).all()
    assert model.record.source_shares[-1] < 0.1
    assert len(model.members) == 51


def test_one_round_follows_the_papers_formulas():
    problem = wide_problem()
    model = tradaboost_paper.fit(problem, tradaboost_paper.Options(rounds=1))
    margins = BalancedSvm(problem, 0.3).fit(np.ones(160))[0].outputs(problem.features)[:, 0]
    hypothesis = np.clip((margins + 1) / 2, 0, 1)
    losses = np.abs(hypothesis - problem.labels)
    error = losses[150:].mean()
    beta, beta_t = 1 / (1 + np.sqrt(2 * np.log(150))), error / (1 - error)
    weights = np.where(problem.is_target, beta_t**-losses, beta**losses)
    np.testing.assert_allclose(model.record.row_weights, weights / weights.sum())
    np.testing.assert_allclose(model.votes, [np.log(1 / beta_t)])
    np.testing.assert_allclose(model.scores(problem.features)[:, 1], hypothesis, atol=1e-9)


def test_classes_are_balanced_within_each_domain():
    weights, labels = np.array([1.0, 3, 2, 0, 13, 1]), np.array([0, 0, 1, 2, 0, 1])
    shares = balance_classes(weights, labels, np.arange(6) >= 4)
    np.testing.assert_allclose(20 * shares, [0.75, 2.25, 3, 0, 7, 7])


@pytest.mark.parametrize("learner", ["linear", {"use": "trees", "rounds": 20}])
def test_the_multi_source_form_finds_the_good_source_beside_a_misleading_one(learner):
    features, labels, is_target, test, truth = domains(source=600, target=12, shift=0.1)
    sources = np.repeat([1, 2, 0], [300, 300, 12])
    problem = as_problem(features, np.where(sources == 1, 1 - labels, labels), is_target)
    settings = {"learner": learner, "rounds": 3, "source_worth": 200}
    apart = multi_source_tradaboost.fit(
        replace(problem, domains=sources), multi_source_tradaboost.Options(**settings)
    )
    together = tradaboost.fit(problem, tradaboost.Options(**settings))
    assert not apart.record.row_weights[sources == 1].any()
    assert np.mean(apart.predict(test) == truth) > np.mean(together.predict(test) == truth)
