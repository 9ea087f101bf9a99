"""The `kernel` learner, and its parts against independent results."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.gaussian_process.kernels import Matern

from tests.support.problems import as_problem, saved_and_opened
from transferlab.methods.kernels.covariance import (
    inverse_length_scales,
    matern,
    negative_log_likelihood,
    squared_distances,
)
from transferlab.methods.kernels.warping import RankWarp
from transferlab.methods.learners import kernel


def fit(features, labels, weights=None, start=None, **settings):
    problem = as_problem(features, labels, np.ones(len(labels), bool))
    weights = np.ones(len(labels)) if weights is None else weights
    return kernel.fit(problem, weights, kernel.Options(**settings), start)


def rmse(model, features, truth):
    return np.mean((model.predict(features) - truth) ** 2) ** 0.5


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_kernel_is_scikit_learns(random):
    rows = random.normal(size=(20, 3))
    expected = Matern(length_scale=3**0.5, nu=1.5)(rows[:5], rows)
    np.testing.assert_allclose(matern(squared_distances(rows[:5], rows)), expected, atol=1e-12)


def test_the_likelihoods_slopes_are_those_of_its_values(random):
    rows, targets = random.normal(size=(40, 3)), random.normal(size=(40, 2))
    noises = random.uniform(0.1, 1, 40)

    def at(logs):
        return negative_log_likelihood(
            rows * np.exp(logs[1:] / 2), targets, noises * np.exp(logs[0])
        )

    expected = approx_fprime(np.zeros(4), lambda logs: at(logs)[0], 1e-6)
    np.testing.assert_allclose(np.hstack(at(np.zeros(4))[1:]), expected, atol=1e-3)


def test_a_column_that_matters_gets_the_shortest_length_scale(random):
    rows = random.normal(size=(900, 8))
    targets = np.sin(2 * rows[:, [3]]) + random.normal(size=(900, 1)) / 5
    scales = inverse_length_scales(rows, targets, np.ones(900), deviation=1)
    assert scales[3] > 10 * np.delete(scales, 3).max()


def test_warping_evens_out_a_skewed_column_and_keeps_the_others(random):
    columns = np.exp(2 * random.normal(size=500)), random.random(500) < 0.1, np.full(500, 7)
    features = np.column_stack(columns)
    warp = RankWarp.fit(features)
    skewed, indicator, constant = warp(features).T
    assert np.array_equal(np.argsort(skewed), np.argsort(columns[0]))
    quartiles = [np.ptp(np.quantile(one, [0.25, 0.75])) for one in (skewed, columns[0])]
    assert quartiles[0] > 5 * quartiles[1]
    assert (np.ptp(indicator), np.ptp(constant)) == pytest.approx((1, 0))
    # A value far out must not spill into the next column's part of the axis.
    far, farther = warp(np.array([[1e9, 0, 7], [1e12, 0, -1e9]]))
    assert far[0] > skewed.max()
    np.testing.assert_allclose(far, farther)


def test_rows_beyond_the_inducing_ones_are_learnt_from(random):
    features = random.normal(size=(3000, 2))
    truth = np.sin(features[:, 0]) * features[:, 1]
    labels = truth + random.normal(size=3000)
    many, few = (fit(features[:n], labels[:n], most_rows=100) for n in (2000, 100))
    assert len(many.model.rows) == 100
    errors = [rmse(model, features[2000:], truth[2000:]) for model in (many, few)]
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.parametrize("most_rows", [10, 500])
def test_weights_count_once_whether_or_not_rows_are_drawn(random, most_rows):
    labels = np.tile([-1.0, 1], 1000)
    model = fit(np.zeros((2000, 1)), labels, np.tile([1.0, 3], 1000), most_rows=most_rows)
    assert model.predict(np.zeros((1, 1))) == pytest.approx(0.5, abs=0.12)


def test_classes_get_their_probabilities(random):
    features = random.normal(size=(3000, 3))
    logits = 2 - 1.5 * features[:, 0] ** 2 + features[:, 1]
    labels = (random.random(3000) < expit(logits)).astype(int)
    found = fit(features[:2000], labels[:2000]).predict_proba(features[2000:])[:, 1]
    assert np.abs(found - expit(logits[2000:])).mean() < 0.04


def test_logits_that_are_right_are_hardly_corrected_and_wrong_ones_are(random):
    features = random.normal(size=(400, 3))
    logits = 2 * features[:, 0] + 2 * features[:, 1]
    labels = (random.random(400) < expit(logits)).astype(int)

    def correction(start):
        return np.diff(fit(features, labels, start=np.c_[-start, start] / 2).scores(features))[:, 0]

    assert np.abs(correction(logits)).mean() < 0.3
    assert np.abs(correction(2 * features[:, 0]) - 2 * features[:, 1]).mean() < 0.6


def test_skewed_amounts_are_predicted_without_bias(random):
    features = random.normal(size=(4000, 2))
    means = np.exp(features[:, 0] / 2)
    model = fit(features, random.exponential(means))
    assert isinstance(model, kernel.Squared)
    # Plain squaring would fall short by 21%.
    assert np.median(model.predict(features) / means) == pytest.approx(1, abs=0.05)
    np.testing.assert_array_equal(saved_and_opened(model).scores(features), model.scores(features))


def test_wide_sparse_features_are_learnt_too(random):
    labels = np.arange(400) % 2
    words = random.random((400, 2000)) < 0.005
    words[:, :20] |= (random.random((400, 20)) < 0.3) & (labels[:, None] == 1)
    features = sparse.csr_array(words.astype(np.float32))
    model = fit(features[:200], labels[:200])
    assert np.mean(model.predict(features[200:]) == labels[200:]) > 0.9


@pytest.mark.parametrize("width", [2, 600])
@pytest.mark.parametrize("label", [0.0, 1e-9, 1e15])
def test_equal_rows_and_equal_labels_give_that_label(random, width, label):
    for features in (np.full((30, width), 0.1), random.normal(size=(30, width))):
        found = fit(features, np.full(30, label)).predict(features + 1)
        np.testing.assert_allclose(found, label, rtol=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_labels_unit_changes_nothing(random, unit):
    features = random.normal(size=(80, 3))
    labels = np.sin(features[:, 0]) + random.normal(size=80) / 5
    plain, scaled = (fit(features, labels * one).predict(features) for one in (1, unit))
    np.testing.assert_allclose(scaled / unit, plain, atol=1e-5)
