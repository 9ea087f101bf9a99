import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError
from transferlab.evaluation.splits import draw_split, repeat_numbers, shuffle_share


@given(st.integers(0, 10**6), st.integers(2, 6), st.floats(0.06, 0.3))
def test_splits_are_disjoint_nested_and_hold_every_class(seed, classes, ratio):
    random = np.random.default_rng(seed)
    labels = random.choice(classes, 200, p=random.dirichlet(np.ones(classes)))
    is_target, groups = np.arange(200) >= 100, random.integers(0, 400, 200)
    small, large = (
        draw_split(labels, is_target, groups, share, generator(seed))
        for share in (ratio, 2 * ratio)
    )
    assert len(small.labelled) == round(100 * ratio)
    assert set(small.labelled) <= set(large.labelled)
    assert set(labels[small.labelled]) == set(labels[is_target])
    assert is_target[small.labelled].all()
    assert is_target[small.test].all()
    assert not set(groups[small.test]) & set(groups[small.training])


@pytest.mark.parametrize("ratio", [0.01, 0.9])
def test_an_impossible_budget_is_refused(ratio):
    rows = np.arange(200)
    with pytest.raises(TransferlabError, match=f"budget {ratio}"):
        draw_split(rows % 2, rows >= 100, rows, ratio, generator(0))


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
