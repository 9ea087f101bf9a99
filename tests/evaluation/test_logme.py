import numpy as np
import pytest
from scipy.optimize import minimize

from tests.support.datasets import target_of
from transferlab.evaluation.logme import logme, logme_of_labels


def evidence(features, target, alpha, beta):
    """The paper's formula, term by term."""
    rows, dimensions = features.shape
    precision = alpha * np.eye(dimensions) + beta * features.T @ features
    mean = beta * np.linalg.solve(precision, features.T @ target)
    total = dimensions * np.log(alpha) + rows * np.log(beta / 2 / np.pi)
    total -= beta * np.sum((features @ mean - target) ** 2) + alpha * mean @ mean
    return (total - np.linalg.slogdet(precision)[1]) / 2 / rows


def best_evidence(features, target):
    def loss(logs):
        return -evidence(features, target, *np.exp(logs))

    return -minimize(loss, [0, 0], bounds=[(-12, 12)] * 2).fun


@pytest.mark.parametrize("shape", [(80, 6), (15, 40)])
def test_it_is_the_greatest_evidence(shape):
    random = np.random.default_rng(0)
    features = random.normal(size=shape)
    numbers = features[:, :3] + random.normal(size=(shape[0], 3))
    for targets in (numbers[:, :1], np.eye(3)[numbers.argmax(axis=1)]):
        direct = np.mean([best_evidence(features, target) for target in targets.T])
        assert logme(features, targets) == pytest.approx(direct, abs=2e-4)


@pytest.mark.parametrize("classes", [3, None])
def test_wide_noise_that_fits_every_row_loses_to_a_little_signal(classes):
    random, labels = np.random.default_rng(0), np.arange(30) % 3
    signal = np.eye(3)[labels] + random.normal(0, 0.4, (30, 3))
    labels = labels if classes else 100.0 + labels
    noises = (random.normal(mean, 1, (30, width)) for width in (30, 500) for mean in (0, 3))
    best_noise = max(logme_of_labels(noise, labels, target_of(labels)) for noise in noises)
    assert best_noise < logme_of_labels(signal, labels, target_of(labels))


def test_it_ignores_the_scale_the_mean_and_the_order_of_rows():
    random, labels = np.random.default_rng(0), np.arange(20) % 2
    features = random.normal(size=(20, 50)) + labels[:, None]
    moved = logme_of_labels(7 * features[::-1] + 5, labels[::-1], target_of(labels))
    assert moved == pytest.approx(logme_of_labels(features, labels, target_of(labels)))
