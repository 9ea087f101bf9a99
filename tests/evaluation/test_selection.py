import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.selection import fit_sharpness, further_labels, picked_loss
from transferlab.evaluation.verdicts import Verdict
from transferlab.studies.own.protocol import folds_of


def test_the_winners_luck_is_taken_off_its_score():
    random = np.random.default_rng(0)
    every = [random.random((8, 60)) < 0.3 for _ in range(20)]
    naive = np.mean([losses.mean(axis=1).min() for losses in every])
    corrected = np.mean([picked_loss(losses, np.arange(60), random).mean() for losses in every])
    assert naive < 0.24
    assert corrected == pytest.approx(0.3, abs=0.025)


def test_halving_an_interval_takes_three_times_as_many_labels_again():
    assert further_labels(Verdict(0.0625, (-0.0625, 0.1875), "inconclusive"), 0.02, 60) == 180
    assert further_labels(Verdict(0.2, (0.1, 0.3), "helps"), 0.02, 60) is None


def test_probabilities_are_calibrated_and_few_rows_give_no_certainty():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 3))
    labels = (2 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_sharpness(scores, labels) == pytest.approx(2, rel=0.1)
    perfect = np.eye(2)[[0, 1] * 4]
    assert softmax(fit_sharpness(perfect, np.array([0, 1] * 4)) * perfect[0])[0] == pytest.approx(
        0.9, abs=0.01
    )


@given(st.integers(0, 10**6), st.booleans())
def test_folds_test_every_label_once_and_no_group_straddles_them(seed, numeric):
    random = np.random.default_rng(seed)
    labels = random.normal(size=90) if numeric else random.integers(3, size=90)
    groups, names = random.integers(70, size=90), [] if numeric else ["a", "b", "c"]
    examples = Examples(
        labels, random.random(90) < 0.8, np.arange(90) >= 40, groups, names, [], [], []
    )
    folds = list(folds_of(examples, {"repeats": 1, "folds": 5, "source_limit": 100}, seed))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(examples.labelled)
    for fold in folds:
        assert not set(groups[fold.test]) & set(
            groups[np.r_[fold.labelled, fold.source, fold.unlabelled]]
        )
