import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.datasets import dataset_of, split_of
from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError
from transferlab.evaluation.budgets import shuffle_share
from transferlab.evaluation.splitters import KFold, repeat_numbers


@given(st.integers(0, 10**6), st.integers(2, 6), st.floats(0.06, 0.3))
def test_splits_are_disjoint_nested_and_hold_every_class(seed, classes, ratio):
    random = np.random.default_rng(seed)
    labels = random.choice(classes, 200, p=random.dirichlet(np.ones(classes)))
    is_target, groups = np.arange(200) >= 100, random.integers(0, 400, 200)
    dataset = dataset_of(labels, is_target, groups)
    small, large = (split_of(dataset, share, seed=seed) for share in (ratio, 2 * ratio))
    labelled = small.train[is_target[small.train]]
    assert len(labelled) == round(100 * ratio)
    assert set(small.train) <= set(large.train)
    assert set(labels[labelled]) == set(labels[is_target])
    assert is_target[small.test].all()
    assert not set(groups[small.test]) & set(groups[small.train])


@given(st.integers(0, 10**6), st.booleans())
def test_folds_test_every_label_once_and_no_group_straddles_them(seed, numeric):
    random = np.random.default_rng(seed)
    labels = random.normal(size=90) if numeric else random.integers(3, size=90)
    groups = random.integers(70, size=90)
    dataset = dataset_of(labels, np.arange(90) < 40, groups)
    dataset = dataset.with_labels_only(np.flatnonzero(random.random(90) < 0.8))
    folds = list(KFold(5, 1, 100).splits(dataset, seed))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(dataset.labelled)
    for fold in folds:
        assert not set(groups[fold.test]) & set(groups[np.r_[fold.train, fold.unlabelled]])


@pytest.mark.parametrize("ratio", [0.01, 0.9])
def test_an_impossible_budget_is_refused(ratio):
    rows = np.arange(200)
    with pytest.raises(TransferlabError, match=f"budget {ratio}"):
        split_of(dataset_of(rows % 2, rows >= 100), ratio)


def test_shuffling_moves_the_stated_share_and_loses_nothing():
    labels = np.arange(1000)
    shuffled = shuffle_share(labels, 0.3, generator(0))
    assert 290 <= (shuffled != labels).sum() <= 300
    assert sorted(shuffled) == list(labels)


@given(st.integers(0, 100), st.integers(1, 5000))
def test_no_two_seeds_share_a_repeat_number(seed, count):
    numbers = repeat_numbers(seed, count)
    assert len(numbers) == count
    assert numbers[-1] < repeat_numbers(seed + 1, count)[0]
    assert count > 1000 or numbers[0] == 1000 * seed
