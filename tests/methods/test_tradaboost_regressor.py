import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from tests.support.problems import numeric_domains, target_of
from transferlab import TrAdaBoostRegressor
from transferlab.methods.boosting.ensemble import weighted_median
from transferlab.methods.linear import solver
from transferlab.methods.linear.design import SolverRows


def errors(data, **settings):
    """With the source, and without it."""
    features, labels, is_target, test, truth = data
    both = TrAdaBoostRegressor(**settings).fit(features, labels, is_target)
    alone = TrAdaBoostRegressor(n_estimators=1).fit(features[is_target], labels[is_target])
    return [np.sqrt(np.mean((model.predict(test) - truth) ** 2)) for model in (both, alone)]


def test_one_round_worked_by_hand():
    # Predicting 0, the losses are 1, 1/2 | 1/4, 1/4. So ε = 1/4, βt = 1/3, β = 1/(1 + √(2 ln 2)).
    learner = DummyRegressor(strategy="constant", constant=0)
    model = TrAdaBoostRegressor(learner, 1, algorithm="paper")
    model.fit(np.zeros((4, 1)), [8, -4, 2, 2], [False, False, True, True])
    weights = np.array([0.45926, 0.45926**0.5, 3**0.25, 3**0.25])
    np.testing.assert_allclose(model.row_weights_, weights / weights.sum(), rtol=1e-4)


def test_the_weighted_median():
    predictions = np.array([[1.0, 9.0, 5.0], [7.0, 2.0, 3.0]])
    assert weighted_median(predictions, np.array([1, 1, 1])).tolist() == [5, 3]
    assert weighted_median(predictions, np.array([0, 3, 1])).tolist() == [9, 2]


@pytest.mark.parametrize("algorithm", ["stabilised", "paper", "two-stage"])
def test_a_like_source_helps(algorithm):
    both, alone = errors(numeric_domains(target=10), algorithm=algorithm)
    assert both < 0.8 * alone


@pytest.mark.parametrize("algorithm", ["stabilised", "two-stage"])
def test_an_opposite_source_ends_near_target_only(algorithm):
    both, alone = errors(numeric_domains(slope=-1, target=30), algorithm=algorithm)
    assert both < 1.1 * alone


def test_the_two_stage_form_raises_the_targets_share_evenly_and_keeps_the_best():
    features, labels, is_target, test, _ = numeric_domains(slope=0.6)
    model = TrAdaBoostRegressor(DecisionTreeRegressor(max_depth=3), 3, 0, algorithm="two-stage")
    model.fit(sparse.csr_array(features), labels, is_target)
    np.testing.assert_allclose(model.step_shares_, np.linspace(15 / 315, 1, 10))
    best = model.step_shares_[model.step_errors_.argmin()]
    np.testing.assert_allclose(model.source_shares_, 1 - best, atol=1e-9)
    np.testing.assert_array_equal(list(model.staged_predict(test))[-1], model.predict(test))


def test_the_default_learner_is_ridge_regression(monkeypatch):
    monkeypatch.setattr(solver, "TOLERANCE", 1e-9)
    features, labels, *_ = numeric_domains()
    solver_rows = SolverRows(features, labels, target_of(labels))
    ridge = Ridge(solver_rows.variance / (2 * 0.25), fit_intercept=False)
    ridge.fit(solver_rows.matrix, labels - labels.mean())
    found = TrAdaBoostRegressor(n_estimators=1, cost=0.25).fit(features, labels).predict(features)
    np.testing.assert_allclose(found, ridge.predict(solver_rows.matrix) + labels.mean())


def test_a_constant_label_is_predicted():
    features, _, is_target, test, _ = numeric_domains()
    model = TrAdaBoostRegressor().fit(features, np.full(315, 3.0), is_target)
    np.testing.assert_allclose(model.predict(test), 3)


@pytest.mark.parametrize("algorithm", ["stabilised", "two-stage"])
def test_a_learner_that_needs_more_rows_than_the_target_has(algorithm):
    data, settings = numeric_domains(target=6), {"algorithm": algorithm, "random_state": 0}
    assert errors(data, estimator=KNeighborsRegressor(), **settings)[0] < data[4].std()


@pytest.mark.parametrize("noise", [0.01, 0.2, 2])
@pytest.mark.parametrize(("target", "source"), [(20, 0), (20, 300), (200, 0)])
def test_on_clean_linear_data_the_default_is_level_with_ridge_cv(noise, target, source):
    ours, theirs = [], []
    for seed in range(10):
        random = np.random.default_rng(seed)
        features, rows = random.normal(size=(source + target + 500, 5)), np.arange(source + target)
        labels = features @ random.normal(size=5) + random.normal(0, noise, len(features))
        labels[:source] *= 2
        own = rows[source:]
        for found, model in (
            (ours, TrAdaBoostRegressor().fit(features[rows], labels[rows], rows >= source)),
            (theirs, RidgeCV(np.logspace(-6, 3, 19)).fit(features[own], labels[own])),
        ):
            found.append(np.mean((model.predict(features[-500:]) - labels[-500:]) ** 2) ** 0.5)
    assert np.mean(ours) < 1.1 * np.mean(theirs)


@pytest.mark.parametrize("algorithm", ["stabilised", "paper", "two-stage"])
def test_rows_of_no_weight_are_as_if_they_were_not_there(algorithm):
    features, labels, is_target, test, _ = numeric_domains()
    kept, model = np.arange(315) % 4 > 0, TrAdaBoostRegressor(algorithm=algorithm)
    expected = model.fit(features[kept], labels[kept], is_target[kept]).predict(test)
    model.fit(features, np.where(kept, labels, 1e6), is_target, sample_weight=1.0 * kept)
    np.testing.assert_allclose(model.predict(test), expected)
    assert model.row_weights_.shape == (315,)
