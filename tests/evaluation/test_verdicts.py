import numpy as np
import pytest
from scipy import stats

from transferlab.evaluation.folds import deal_folds
from transferlab.evaluation.verdicts import judge
from transferlab.methods.distance import proxy_a_distance


def rates(true_gain, methods=1, simulations=1000):
    """How often each verdict is given to any of several methods, over ten paired repeats."""
    random = np.random.default_rng(0)
    counts = dict.fromkeys(["helps", "hurts", "equivalent", "inconclusive"], 0)
    for _ in range(simulations):
        # Skewed, as errors are, and each method has its own spread.
        baseline = random.gamma(4, 0.005, 10) - 0.02
        others = (random.gamma(4, 0.005, (methods, 10)) - 0.02) * random.uniform(
            0.5, 1.5, (methods, 1)
        )
        for outcome in {
            judge(baseline - other + true_gain, 0.002, methods).outcome for other in others
        }:
            counts[outcome] += 1
    return {outcome: count / simulations for outcome, count in counts.items()}


@pytest.mark.parametrize("methods", [1, 10])
def test_equally_good_methods_are_seldom_said_to_help(methods):
    found = rates(0, methods)
    assert 0 < found["helps"] <= 0.05
    assert found["hurts"] <= 0.05


def test_planted_gains_and_harms_are_found():
    assert rates(0.03, simulations=200)["helps"] > 0.95
    assert rates(-0.03, simulations=200)["hurts"] > 0.95


def test_overlapping_folds_need_the_correction():
    """Two nearest-mean rules, each on its own equally telling feature, in repeated 5-fold CV."""
    random, corrected, naive = np.random.default_rng(0), [], []
    labels = np.arange(60) % 2
    for _ in range(300):
        features, gains = random.normal(size=(60, 2)) + labels[:, None], []
        for fold in [f for _ in range(4) for f in deal_folds(labels, np.arange(60), 5, random)]:
            threshold = np.delete(features, fold, axis=0).mean(axis=0)
            right = ((features[fold] > threshold) == labels[fold, None]).mean(axis=0)
            gains.append(right[0] - right[1])
        corrected.append(judge(np.array(gains), 0.01, 1, 1 / 60, 1 / 4).outcome == "helps")
        naive.append(judge(np.array(gains), 0.01).outcome == "helps")
    assert np.mean(corrected) <= 0.05 < np.mean(naive)


def test_the_interval_is_students_with_bonferronis_correction():
    gains = np.array([0.01, 0.03, 0.02, 0.05])
    expected = stats.t.interval(1 - 0.05 / 3, 3, gains.mean(), stats.sem(gains))
    assert judge(gains, 0.01, comparisons=3).interval == pytest.approx(expected)


def test_zero_variance_is_not_certainty():
    assert judge(np.zeros(10), 0.01, resolution=1 / 60).outcome == "inconclusive"
    assert judge(np.full(10, 1 / 60), 0.01, resolution=1 / 60).outcome == "inconclusive"
    assert judge(np.zeros(10), 0.01, resolution=1 / 4000).outcome == "equivalent"
    assert judge(np.array([0.5]), 0.01).interval is None


def test_episodes_add_to_the_uncertainty_but_do_not_stand_in_for_seeds():
    seeds, episodes = np.array([0.02, 0.021, 0.022]), np.random.default_rng(0).normal(0.02, 0.1, 20)
    assert judge(seeds, 0.01).outcome == "helps"
    assert judge(seeds, 0.01, episode_gains=episodes).outcome == "inconclusive"
    assert judge(seeds[:1], 0.01, episode_gains=np.full(1000, 0.02)).outcome == "inconclusive"


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0, 0.5), (3, 1.8, 2)])
def test_domain_distance_is_not_fooled_by_uneven_sizes(shift, low, high):
    random, is_target = np.random.default_rng(0), np.arange(20_060) < 60
    features = random.normal(size=(20_060, 5)) + shift * is_target[:, None]
    assert low <= proxy_a_distance(features, is_target, np.arange(20_060), random) <= high
