"""Calibration, blending and metrics, each by itself."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from tests.support.datasets import dataset_of, target_of
from transferlab.comparison.blending import stack
from transferlab.comparison.cross_validation import HeldOutRows
from transferlab.comparison.scorer import Scorer


def scorer_of(labels, metric="rmse"):
    return Scorer.of(dataset_of(labels), metric, HeldOutRows.once(len(labels)))


def calibrate(scores, labels):
    return target_of(labels).calibrate(scores, labels, np.ones(len(labels)), False)


def test_probabilities_are_calibrated_and_few_rows_give_no_certainty():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 3))
    labels = (2 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert calibrate(scores, labels).scale == pytest.approx(2, rel=0.1)
    perfect = np.eye(2)[[0, 1] * 4]
    assert 0.85 < calibrate(perfect, np.array([0, 1] * 4)).predictions(perfect)[0, 0] < 0.96


def test_a_blend_finds_the_weights_and_its_held_out_loss_has_no_luck_in_it():
    random, fitted, held_out = np.random.default_rng(0), [], []
    labels, noise = random.normal(size=4000), random.normal(size=(3, 4000, 1))
    predictions = {
        n: labels[:, None] + s * e for n, s, e in zip("abc", (1, 2, 30), noise, strict=True)
    }
    found = stack(predictions, dict.fromkeys("abc", 1.0), scorer_of(labels))
    assert found.weights == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.02)
    for _ in range(40):
        predictions = dict(zip("abcdefgh", random.normal(size=(8, 20, 1)), strict=True))
        found = stack(
            predictions, dict.fromkeys(predictions, 1.0), scorer := scorer_of(np.full(20, -1e-9))
        )
        fitted.append(scorer.loss(found.fitted))
        held_out.append(scorer.loss(found.held_out))
    assert np.mean(fitted) < 1 / 8 < np.mean(held_out)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_are_those_of_scikit_learn(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=200)
    predictions = softmax(
        np.eye(classes)[labels] + random.normal(size=(200, classes)).round(), axis=1
    )
    found = predictions.argmax(axis=1)
    probabilities = predictions[:, 1] if classes == 2 else predictions
    expected = {
        "accuracy": metrics.accuracy_score(labels, found),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, found),
        "f1": metrics.f1_score(labels, found, average="binary" if classes == 2 else "macro"),
        "auc": metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
        "log_loss": metrics.log_loss(labels, predictions),
    }
    ours = {name: target_of(labels).score(name, predictions, labels) for name in expected}
    assert ours == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1"])
def test_the_threshold_is_near_the_best_for_the_metric(name):
    random = np.random.default_rng(0)
    probabilities = random.beta(1, 9, 20_000)
    labels, predictions = (
        (random.random(20_000) < probabilities).astype(int),
        np.c_[1 - probabilities, probabilities],
    )
    tried = (np.eye(2)[1 * (probabilities > threshold)] for threshold in np.arange(0.02, 0.6, 0.01))
    best = max(target_of(labels).score(name, decided, labels) for decided in tried)
    assert scorer_of(labels, name).score(predictions) > best - 0.01


def test_rounds_need_not_test_the_same_rows_and_each_row_counts_once():
    rows, rounds = np.array([0, 1, 2, 2, 3]), np.array([0, 0, 0, 1, 1])
    scorer = Scorer.of(
        dataset_of(np.zeros(4)), "mae", HeldOutRows(rows, rounds, rows, rows * np.nan)
    )
    predictions = np.array([[1.0], [1.0], [1.0], [3.0], [3.0]])
    assert scorer.score(predictions) == 2
    assert scorer.by_row(predictions).ravel().tolist() == [1, 1, 2, 3]
    assert scorer.loss(predictions) == (1 + 1 + 5 + 9) / 4
    low, high = scorer.around(2, predictions)
    assert low <= 2 <= high


@pytest.mark.parametrize(
    ("sizes", "name"),
    [([55, 5], "balanced_accuracy"), ([40, 20], "accuracy"), ([30, 29, 1], "accuracy")],
)
def test_a_rare_class_changes_the_metric_and_a_stray_label_does_not(sizes, name):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    assert target_of(labels).default_metric(labels) == name
