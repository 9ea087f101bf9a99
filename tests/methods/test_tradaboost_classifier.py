import subprocess
import sys
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.support.problems import COLUMN, as_problem, domains, target_of, tickets
from transferlab import TrAdaBoostClassifier, TrAdaBoostRegressor
from transferlab.methods.boosting.learners import ColumnScaling
from transferlab.methods.boosting.rounds import source_factor
from transferlab.methods.instance import tradaboost, weighted_pooled
from transferlab.methods.linear import solver
from transferlab.methods.linear.design import SolverRows

RULES = pytest.mark.parametrize("algorithm", ["stabilised", "paper"])


class Scripted(ClassifierMixin, BaseEstimator):
    """Gets the scripted rows wrong in each round. A row's feature is its number."""

    mistakes: ClassVar = []
    weights: ClassVar = []

    def fit(self, X, y, sample_weight):
        self.answers_ = y.copy()
        self.answers_[self.mistakes[len(self.weights)]] ^= 1
        self.weights.append(sample_weight)
        return self

    def predict(self, X):
        return self.answers_[X[:, 0]]


def scripted(mistakes, **settings):
    """Rows 0 to 2 are the source, and rows 3 to 6 the target."""
    Scripted.mistakes, Scripted.weights = mistakes, []
    model = TrAdaBoostClassifier(Scripted(), len(mistakes), algorithm="paper", **settings)
    return model.fit(np.arange(7)[:, None], np.arange(7) % 2, is_target=np.arange(7) >= 3)


def error(model, features, labels):
    return np.mean(model.predict(features) != labels)


def fit_and_test(data, **settings):
    features, labels, is_target, *test = data
    model = TrAdaBoostClassifier(**settings).fit(features, labels, is_target=is_target)
    return error(model, *test)


def target_only(data, **settings):
    features, labels, is_target, *test = data
    model = TrAdaBoostClassifier(n_estimators=1, **settings)
    return error(model.fit(features[is_target], labels[is_target]), *test)


@parametrize_with_checks(
    [TrAdaBoostClassifier(), TrAdaBoostClassifier(algorithm="paper"), TrAdaBoostRegressor()]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_papers_rule_on_a_case_worked_by_hand():
    # β = 1 / (1 + √(2 ln 3 / 3)) = 0.53885.
    # Round 1: ε = 1/4, βt = 1/3. Weights become β 1 1 | 3 1 1 1.
    # Round 2: ε = 1/6, βt = 1/5. Weights become β² β 1 | 3 5 1 1.
    # Round 3: ε = 1/10, βt = 1/9. Rounds 2 and 3 vote, with ln 5 and ln 9.
    model, beta = scripted([[0, 3], [0, 1, 4], [5]]), 0.53885
    third = np.array([beta**2, beta, 1, 3, 5, 1, 1])
    np.testing.assert_allclose(Scripted.weights[2], third / third.mean(), rtol=1e-4)
    np.testing.assert_allclose(model.target_errors_, [1 / 4, 1 / 6, 1 / 10])
    np.testing.assert_allclose(model.estimator_weights_, [0, np.log(5), np.log(9)])
    np.testing.assert_allclose(model.source_shares_, [3 / 7, 0.29733, 0.15463], rtol=1e-4)
    rows = np.arange(7)[:, None]
    assert model.predict(rows).tolist() == [0, 1, 0, 1, 0, 0, 0]
    assert model.predict_proba(rows)[4, 0] == pytest.approx(np.log(9) / np.log(45))


def test_the_dynamic_correction_is_twice_one_minus_the_error():
    scripted([[0, 3], []], dynamic=True)
    second = np.array([1.5 * source_factor(3, 2), 1.5, 1.5, 3, 1, 1, 1])
    np.testing.assert_allclose(Scripted.weights[1], second / second.mean())
    np.testing.assert_allclose(scripted([[], []], dynamic=True).source_shares_, [3 / 7, 3 / 7])


def test_a_round_that_is_no_better_than_chance_does_not_vote():
    model = scripted([[3], [3, 4, 5], [3, 4]])
    assert (model.target_errors_[1:] >= 0.5).all()
    np.testing.assert_allclose(model.estimator_weights_, [np.log(3), 0, 0])


@RULES
def test_separable_target_rows(algorithm):
    features, labels, is_target, *test = domains(width=300, target=10)
    model = TrAdaBoostClassifier(n_estimators=100, algorithm=algorithm)
    stages = list(model.fit(features, labels, is_target=is_target).staged_predict(test[0]))
    assert (model.target_errors_[-5:] == 0).all()
    assert set(stages[-1]) == {0, 1}
    assert np.mean(stages[-1] != test[1]) <= np.mean(stages[0] != test[1]) + 0.02


@pytest.mark.parametrize(("width", "target"), [(5, 10), (20, 30), (200, 60)])
@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_a_source_with_opposite_labels_gives_target_only(width, target, estimator):
    data = domains(width=width, target=target, shift=0, flip=True)
    assert fit_and_test(data, estimator=estimator) <= target_only(data, estimator=estimator) + 0.03


def test_the_papers_rule_is_not_stuck_on_opposite_labels():
    data = domains(width=5, shift=0, flip=True)
    assert fit_and_test(data, algorithm="paper", n_estimators=30) <= target_only(data) + 0.1


def test_the_source_factor_is_finite_with_fewer_rows_than_rounds():
    assert source_factor(5, 10) == pytest.approx(0.63802, abs=1e-5)
    assert source_factor(1, 10) == source_factor(0, 10) == 1


def test_many_target_rows_and_many_rounds_do_not_degrade():
    every = [domains(seed, source=1000, target=200, width=50) for seed in range(4)]
    one, default, paper = (
        np.mean([fit_and_test(data, n_estimators=rounds, algorithm=rule) for data in every])
        for rounds, rule in ((1, "stabilised"), (100, "stabilised"), (100, "paper"))
    )
    assert default <= one + 0.02
    assert paper > one + 0.04


def test_a_related_source_helps_and_its_wrong_labels_lose_weight():
    gains = [target_only(d) - fit_and_test(d) for d in (domains(s, target=10) for s in range(5))]
    assert np.mean(gains) > 0.05
    features, labels, is_target, *_ = domains(shift=0)
    labels[:60] ^= 1
    weights = TrAdaBoostClassifier().fit(features, labels, is_target=is_target).row_weights_
    assert weights[:60].mean() < 0.3 * weights[60:400].mean()


@RULES
def test_three_named_classes_in_a_column(algorithm):
    features, labels, is_target, test, truth = domains(classes=3)
    names = np.array(["cat", "ant", "bee"])
    with pytest.warns(match="column-vector"):
        model = TrAdaBoostClassifier(algorithm=algorithm).fit(
            features, names[labels, None], is_target
        )
    assert error(model, test, names[truth]) < 0.4
    stages = list(model.staged_predict_proba(test))
    assert len(stages) == len(model.source_shares_) == len(model.target_errors_)
    np.testing.assert_allclose(stages[-1], model.predict_proba(test))


def test_the_best_of_several_sources_is_used():
    features, labels, is_target, *test = domains(source=800, target=10, shift=0)
    sources = np.where(np.arange(810) < 200, "right", "opposite")
    labels[200:800] ^= 1
    together = TrAdaBoostClassifier().fit(features, labels, is_target)
    apart = TrAdaBoostClassifier().fit(features, labels, is_target, sources=sources)
    assert error(apart, *test) < error(together, *test) - 0.03


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(max_depth=3, max_features=5),
        KNeighborsClassifier(15),
        make_pipeline(StandardScaler(), LinearSVC()),
    ],
)
def test_any_learner_is_repeatable_and_leaves_the_global_generator_alone(estimator):
    features, labels, is_target, *test = domains()
    before = np.random.get_state()[1].copy(), np.random.get_state()[2]
    model = TrAdaBoostClassifier(estimator, random_state=0).fit(features, labels, is_target)
    again = clone(model).fit(features, labels, is_target)
    np.testing.assert_array_equal(model.predict_proba(test[0]), again.predict_proba(test[0]))
    assert error(model, *test) < 0.35
    assert (np.random.get_state()[1] == before[0]).all()
    assert np.random.get_state()[2] == before[1]


def test_texts_and_data_frames_reach_a_pipeline_as_they_are():
    texts, labels, is_target = ["good fun", "bad dull"] * 10, [1, 0] * 10, np.arange(20) > 13
    reader = make_pipeline(TfidfVectorizer(), LogisticRegression())
    assert TrAdaBoostClassifier(reader).fit(texts, labels, is_target).predict(["dull"]) == [0]
    picker = make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), LinearSVC())
    model = TrAdaBoostClassifier(picker).fit(pd.DataFrame({"text": texts}), labels, is_target)
    assert model.predict(pd.DataFrame({"text": ["fun"]})) == [1]


@pytest.mark.parametrize("routing", [False, True])
def test_the_mask_reaches_it_through_a_grid_search_and_a_pipeline(routing):
    features, labels, is_target, *_ = domains()
    pipeline = make_pipeline(StandardScaler(), TrAdaBoostClassifier(LogisticRegression()))
    grid = {"tradaboostclassifier__n_estimators": [1, 3]}
    search = GridSearchCV(pipeline, grid, cv=KFold(2, shuffle=True, random_state=0))
    with config_context(enable_metadata_routing=routing):
        key = "is_target" if routing else "tradaboostclassifier__is_target"
        search.fit(features, labels, **{key: is_target})
    assert search.best_estimator_[-1].source_shares_[0] == pytest.approx(20 / 50)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_warm_path_agrees_with_a_plain_loop_of_linear_svms(form, classes, monkeypatch):
    monkeypatch.setattr(solver, "TOLERANCE", 1e-7)
    features, labels, is_target, test, _ = domains(classes=classes)
    solver_rows = SolverRows(features, labels, target_of(labels))
    svm = LinearSVC(
        C=1.5 / solver_rows.variance, intercept_scaling=solver_rows.bias, tol=1e-10, dual=False
    )
    warm, plain = (
        TrAdaBoostClassifier(learner, algorithm="paper").fit(form(features), labels, is_target)
        for learner in (None, svm)
    )
    np.testing.assert_allclose(warm.target_errors_, plain.target_errors_)
    np.testing.assert_array_equal(warm.predict(form(test)), plain.predict(form(test)))


def test_sparse_rows_are_never_made_dense():
    rows = np.arange(20_000)  # dense, these would take 160 GB
    features = sparse.csr_array((np.ones(20_000), (rows, rows % 4)), (20_000, 1_000_000))
    model = TrAdaBoostClassifier().fit(features, rows % 2, rows < 20)
    assert error(model, features, rows % 2) == 0


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(0, 40), st.booleans(), st.booleans())
def test_weights_stay_finite_and_sum_to_one(seed, source, paper, dynamic):
    features, labels, is_target, *_ = domains(seed, source, 8, 2, flip=seed % 2)
    algorithm = "paper" if paper else "stabilised"
    model = TrAdaBoostClassifier(n_estimators=40, algorithm=algorithm, dynamic=dynamic)
    model.fit(features, labels, is_target)
    assert model.row_weights_.min() >= 0
    assert model.row_weights_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.predict_proba(features).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"is_target": np.zeros(430, bool)}, "no target row"),
        ({"is_target": np.ones(5, bool)}, "X has 430 rows, but is_target has 5"),
        ({"is_target": np.arange(430)}, "True or False"),
        ({"y": np.zeros(430, int)}, "only one class"),
        ({"y": np.arange(9) % 2}, "inconsistent numbers of samples"),
        ({"X": np.full((430, 2), np.nan)}, "NaN"),
    ],
)
@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_bad_input_is_named(change, message, estimator):
    arguments = dict(zip(["X", "y", "is_target"], domains(), strict=False)) | change
    with pytest.raises(ValueError, match=message):
        TrAdaBoostClassifier(estimator).fit(**arguments)


def test_missing_values_pass_to_a_learner_that_takes_them():
    features, labels, is_target, *test = domains()
    features[::7, 0] = np.nan
    model = TrAdaBoostClassifier(HistGradientBoostingClassifier(max_iter=20), 2)
    assert error(model.fit(features, labels, is_target), *test) < 0.4


def test_it_imports_without_torch():
    script = (
        "from transferlab import TrAdaBoostClassifier, TrAdaBoostRegressor;"
        "import sys; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_rare_class_stays_rare():
    features = np.random.default_rng(0).normal(size=(3030, 5))
    labels = features[:, 0] > 1.28
    model = TrAdaBoostClassifier().fit(features[:1030], labels[:1030], np.arange(1030) >= 1000)
    assert error(model, features[1030:], labels[1030:]) < 0.08


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_column_in_large_units_does_not_drown_the_others(form):
    features, labels = load_wine(return_X_y=True)
    model = TrAdaBoostClassifier().fit(form(features[::2]), labels[::2], np.arange(89) % 3 == 0)
    assert error(model, form(features[1::2]), labels[1::2]) < 0.15


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("unit", "offset"), [(0.05, 0), (1e-9, 0), (1e-5, 1)])
def test_columns_in_tiny_units_are_learnt_from(form, unit, offset):
    features = np.random.default_rng(0).normal(size=(1000, 10))
    numbers, is_target = features[:, 0] + features[:, 1], np.arange(500) < 40
    features[:, :2] = offset + unit * features[:, :2]
    known, new = form(features[:500]), form(features[500:])
    model = TrAdaBoostClassifier().fit(known, numbers[:500] > 0, is_target)
    assert error(model, new, numbers[500:] > 0) < 0.12
    assert (
        TrAdaBoostRegressor().fit(known, numbers[:500], is_target).score(new, numbers[500:]) > 0.9
    )


def test_the_weights_of_words_are_kept_but_a_tiny_column_beside_them_is_not():
    words = TfidfVectorizer().fit_transform(tickets(300, 0)[COLUMN])
    tiny = np.random.default_rng(0).normal(0, 1e-6, (300, 1))
    factors = ColumnScaling.fit(sparse.hstack([words, tiny], "csr"), np.ones(300)).factors
    assert (factors[:-1] == 1).all() and factors[-1] > 1e5


def test_in_a_study_its_first_round_is_the_baseline_s_learner_whatever_the_units():
    features, labels, is_target, test, _ = domains()
    units = np.geomspace(0.01, 100, 20)
    problem = as_problem(features * units, labels, is_target)
    ours = tradaboost.fit(problem, tradaboost.Options(rounds=1, source_worth=0))
    theirs = weighted_pooled.fit(problem, weighted_pooled.Options(source_worth=0))
    assert np.mean(ours.predict(test * units) == theirs.predict(test * units)) > 0.98


def test_a_learners_class_weights_go_to_the_classes_that_they_name():
    features, labels, is_target, test, _ = domains()
    model = TrAdaBoostClassifier(LogisticRegression(class_weight={1: 20}), 1)
    assert np.mean(model.fit(features, labels + 1, is_target).predict(test) == 1) > 0.6
