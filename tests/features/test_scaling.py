import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from transferlab.datasets.table import Table
from transferlab.features.counts import Counts
from transferlab.features.featuriser import Featuriser
from transferlab.features.scaling import Scaling

TEXTS = ["Red red fox", "red dog, old dog", "old fox", "", "unseen unseen red", "unseen dog"]
TRAINING = np.arange(4)


def test_text_features_are_those_of_a_vectoriser_fitted_on_the_training_rows():
    counts = Counts.of(Table.of(6, TEXTS))
    found = Scaling.fit(counts.rows(TRAINING)).transform(counts)
    expected = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(TEXTS[:4]).transform(TEXTS)
    np.testing.assert_allclose(found.toarray(), expected.toarray())


def test_numbers_and_levels_are_fitted_on_the_training_rows():
    numbers = np.array([[1, 5], [3, 5], [1, 5], [3, 5], [np.nan, 9], [5, 9]])
    counts = Counts.of(Table.of(6, categories={"c": "aabbbz"}, numbers=numbers))
    found = Scaling.fit(counts.rows(TRAINING)).transform(counts).toarray()
    np.testing.assert_allclose(found[[0, 4, 5]], [[1, 0, -1, 0], [0, 1, 0, 0], [0, 0, 3, 0]])


def test_repeats_share_a_group_whatever_their_case_and_spacing():
    assert Table.of(3, ["Hello  there", "other", "hello there\n"]).groups().tolist() == [0, 1, 0]


def test_words_with_vowel_signs_are_told_apart():
    counts = Counts.of(Table.of(3, ["पैसा नहीं मिला", "पैसा", "पासा"]))
    assert counts.words[:, [counts.word_names.index("पैसा")]].toarray().ravel().tolist() == [1, 1, 0]
    assert counts.words.sum(axis=1).min() >= 1


def test_a_code_is_known_with_or_without_its_zeros_and_a_new_one_is_unfamiliar():
    def zones(*codes):
        return Table.of(len(codes), categories={"zone": codes})

    featuriser = Featuriser.fit(Counts.of(zones("01", "10", "2")))
    table = zones("1", "10", "002", "ZZ", "")
    counts = featuriser.count(table)
    np.testing.assert_array_equal(featuriser.transform(counts).toarray(), np.eye(5, 3))
    assert featuriser.unfamiliar(table, counts).tolist() == [False] * 3 + [True] * 2
