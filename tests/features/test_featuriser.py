import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from transferlab.datasets.table import Table
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.featuriser import Featuriser

TEXTS = ["Red red fox", "red dog, old dog", "old fox", "", "unseen unseen red", "unseen dog"]


def fitted(inputs, rows=None, encoding="scaled"):
    rows = np.arange(rows or len(inputs))
    return Featuriser.fit(inputs.rows(rows), rows >= 0, encoding)


def test_text_features_are_those_of_a_vectoriser_fitted_on_the_training_rows():
    inputs = FeatureBlocks.of(Table.of(6, TEXTS))
    expected = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(TEXTS[:4]).transform(TEXTS)
    np.testing.assert_allclose(fitted(inputs, 4).transform(inputs).toarray(), expected.toarray())


def test_runs_of_characters_are_those_of_a_vectoriser():
    expected = CountVectorizer(analyzer="char_wb", ngram_range=(2, 4)).fit_transform(TEXTS)
    found = FeatureBlocks.of(Table.of(6, TEXTS), "characters").words
    np.testing.assert_array_equal(found.toarray(), expected.toarray())


def test_numbers_and_levels_are_fitted_on_the_training_rows():
    numbers = np.array([[1, 5], [3, 5], [1, 5], [3, 5], [np.nan, 9], [5, 9]])
    inputs = FeatureBlocks.of(Table.of(6, categories={"c": "aabbbz"}, numbers=numbers))
    found = fitted(inputs, 4).transform(inputs).toarray()
    np.testing.assert_allclose(found[[0, 4, 5]], [[1, 0, -1, 0], [0, 1, 0, 0], [0, 0, 3, 0]])
    raw = fitted(inputs, 4, "raw").transform(inputs)
    np.testing.assert_array_equal(raw[[0, 4, 5]], [[0, 1, 5], [1, np.nan, 9], [np.nan, 5, 9]])


def test_a_far_off_source_does_not_flatten_the_targets_numbers():
    numbers = np.random.default_rng(0).normal(size=(1000, 1))
    numbers[60:] = 500 + 100 * numbers[60:]
    inputs = FeatureBlocks.of(Table.of(1000, numbers=numbers))
    target = Featuriser.fit(inputs, np.arange(1000) < 60).transform(inputs)[:60]
    assert abs(target.mean()) < 1e-9
    assert 0.6 < target.std() < 1


def test_repeats_share_a_group_whatever_their_case_and_spacing():
    assert Table.of(3, ["Hello  there", "other", "hello there\n"]).copies().tolist() == [0, 1, 0]


def test_words_with_vowel_signs_are_told_apart():
    inputs = FeatureBlocks.of(Table.of(3, ["पैसा नहीं मिला", "पैसा", "पासा"]))
    assert inputs.words[:, [inputs.word_names.index("पैसा")]].toarray().ravel().tolist() == [1, 1, 0]
    assert inputs.words.sum(axis=1).min() >= 1


def zones(*codes):
    return Table.of(len(codes), categories={"zone": codes}, numbers=np.ones((len(codes), 1)))


def test_a_code_is_known_with_or_without_its_zeros_and_a_new_one_is_unfamiliar():
    featuriser = fitted(FeatureBlocks.of(zones("01", "10", "2"))).portable()
    inputs = featuriser.blocks(zones("1", "10", "002", "ZZ", ""), "words")
    np.testing.assert_array_equal(featuriser.transform(inputs).toarray()[:, :3], np.eye(5, 3))
    assert featuriser.unfamiliar(inputs).tolist() == [False] * 3 + [True] * 2


def test_rare_names_are_no_features_and_a_new_one_is_no_surprise():
    featuriser = fitted(FeatureBlocks.of(zones(*["smith"] * 9, *map(str, range(50))))).portable()
    assert featuriser.levels.names == ["zone=smith"]
    assert not featuriser.unfamiliar(featuriser.blocks(zones("newcomer"), "words")).any()
