"""Folds, calibration, blending and metrics, each by itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from transferlab.comparison.blending import blend
from transferlab.comparison.calibrating import calibrate
from transferlab.comparison.folds import Folding
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.metrics import METRICS, Answered, row_losses, usual_metric


@given(st.integers(0, 10**6), st.booleans())
def test_folds_test_every_label_once_and_no_group_straddles_them(seed, numeric):
    random = np.random.default_rng(seed)
    labels = random.normal(size=90) if numeric else random.integers(3, size=90)
    groups, names = random.integers(70, size=90), [] if numeric else ["a", "b", "c"]
    domains = (np.arange(90) >= 40).astype(int)
    examples = Examples(labels, random.random(90) < 0.8, domains, groups, names, [], [], [])
    folds = list(Folding(5, 1, 100).deal(examples, seed))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(examples.labelled)
    for fold in folds:
        training = np.r_[fold.labelled, fold.source, fold.unlabelled]
        assert not set(groups[fold.test]) & set(groups[training])


def test_probabilities_are_calibrated_and_few_rows_give_no_certainty():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 3))
    labels = (2 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert calibrate(scores[None], labels, False).scale == pytest.approx(2, rel=0.1)
    perfect = np.eye(2)[[0, 1] * 4]
    assert (
        0.85 < calibrate(perfect[None], np.array([0, 1] * 4), False).answers(perfect)[0, 0] < 0.96
    )


def test_a_blend_finds_the_weights_and_its_held_out_loss_has_no_luck_in_it():
    random, fitted, held_out = np.random.default_rng(0), [], []
    labels, noise = random.normal(size=4000), random.normal(size=(3, 1, 4000, 1))
    answers = {n: labels[:, None] + s * e for n, s, e in zip("abc", (1, 2, 30), noise, strict=True)}
    mix = blend(answers, dict.fromkeys("abc", 1.0), labels, np.arange(4000))
    assert mix.weights == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.02)
    for _ in range(40):
        answers = dict(zip("abcdefgh", random.normal(size=(8, 1, 20, 1)), strict=True))
        mix = blend(answers, dict.fromkeys(answers, 1.0), labels := np.zeros(20), np.arange(20))
        fitted.append(row_losses(mix.fitted, labels).mean())
        held_out.append(row_losses(mix.held_out, labels).mean())
    assert np.mean(fitted) < 1 / 8 < np.mean(held_out)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_are_those_of_scikit_learn(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=200)
    answers = softmax(np.eye(classes)[labels] + random.normal(size=(200, classes)).round(), axis=1)
    found = answers.argmax(axis=1)
    chances = answers[:, 1] if classes == 2 else answers
    expected = {
        "accuracy": metrics.accuracy_score(labels, found),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, found),
        "f1": metrics.f1_score(labels, found, average="binary" if classes == 2 else "macro"),
        "auc": metrics.roc_auc_score(labels, chances, multi_class="ovr"),
        "log_loss": metrics.log_loss(labels, answers),
    }
    ours = {name: METRICS[name].score(Answered(answers, found, labels)) for name in expected}
    assert ours == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1"])
def test_the_threshold_is_near_the_best_for_the_metric(name):
    random = np.random.default_rng(0)
    chances = random.beta(1, 9, 20_000)
    labels, answers = (random.random(20_000) < chances).astype(int), np.c_[1 - chances, chances]
    tried = (Answered(answers, 1 * (chances > t), labels) for t in np.arange(0.02, 0.6, 0.01))
    found = Scorer(name, labels, np.arange(20_000), 2).score(answers[None])
    assert found > max(map(METRICS[name].score, tried)) - 0.01


@pytest.mark.parametrize(
    ("sizes", "name"),
    [([55, 5], "balanced_accuracy"), ([40, 20], "accuracy"), ([30, 29, 1], "accuracy")],
)
def test_a_rare_class_changes_the_metric_and_a_stray_label_does_not(sizes, name):
    assert usual_metric(np.repeat(np.arange(len(sizes)), sizes), len(sizes)) == name
