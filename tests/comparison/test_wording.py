"""The options that say what a score is about, and sentences that cannot be misread."""

import re

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.comparison.test_verdict import table
from transferlab.comparison.defaults import linear_methods
from transferlab.errors import TransferlabError
from transferlab.report.terminal import about_replacing

LINEAR = {"target-only": {}}


def signs(count, names=("0", "1"), cut=-0.1):
    x = np.random.default_rng(count).normal(size=count).round(3)
    return pd.DataFrame({"x": x, "label": np.where(x > cut, names[1], names[0])})


def test_a_test_score_outside_the_interval_comes_first():
    random = np.random.default_rng(0)
    target, test = table(random, 80, np.ones(2)), table(random, 300, -np.ones(2))
    first, second, *others = transferlab.compare(target, test=test, methods=LINEAR).findings.summary
    assert first.startswith("On the 300 test cases, the model is typically off by 2.")
    assert second.startswith("That is worse than the") and "go by the test" in second
    assert not any("expect" in line for line in others)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "auc"])
def test_a_perfect_score_on_six_rows_has_a_wide_interval(metric):
    test = pd.DataFrame({"x": [-2, -1.5, -1, 1, 1.5, 2], "label": list("000111")})
    found = transferlab.compare(signs(60), test=test, metric=metric, methods=LINEAR).findings.test
    assert found.score == 1 and found.interval[0] < 0.7


@pytest.mark.parametrize(
    ("rows", "given", "positive"),
    [
        (signs(80), None, "1"),
        (signs(80, ("no", "yes")), None, "yes"),
        (signs(80, ("not spam", "spam")), None, "spam"),
        (signs(80, ("no", "yes"), -1), None, "no"),
        (signs(80, ("no", "yes")), "No", "no"),
        (signs(80).astype({"label": int}), 0, "0"),
    ],
)
def test_f1_names_its_class(rows, given, positive):
    found = transferlab.compare(rows, metric="f1", positive=given, methods=LINEAR).findings
    assert found.positive == positive and f"F1 for {positive!r}" in found.summary[0]


def test_weights_steer_the_fit_and_the_scores():
    from sklearn.metrics import root_mean_squared_error

    random = np.random.default_rng(0)
    heavy, light = table(random, 100, np.ones(1), 0.1), table(random, 100, -np.ones(1), 0.1)
    rows = pd.concat([heavy.assign(w=50), light.assign(w=1)]).sample(frac=1, random_state=0)
    result = transferlab.compare(rows[:120], test=rows[120:], weight="w")
    assert result.model.predict({"x0": [1.0]})[0] > 0.8
    test = rows[120:]
    expected = root_mean_squared_error(test.y, result.model.predict(test), sample_weight=test.w)
    assert result.findings.test.score == pytest.approx(expected)
    assert result.findings.score < 0.5 and "weighted RMSE" in " ".join(result.findings.summary)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "yes"}, "--positive: unknown class 'yes'"),
        ({"weight": "x"}, "column 'x': .* is no weight"),
        ({"weight": "w"}, "has no column 'w'"),
        ({"label": "x", "positive": "1"}, "for a label with two classes"),
    ],
)
def test_a_bad_class_or_weight_is_refused(options, message):
    with pytest.raises(TransferlabError, match=message):
        transferlab.compare(signs(40).assign(z=np.arange(40) % 3), **options)


def test_more_labels_are_asked_for_only_where_they_would_settle_the_verdict():
    asked = []
    for random in map(np.random.default_rng, range(20)):
        tables = (table(random, count, np.ones(6) / 2) for count in (40, 200))
        found = transferlab.compare(*tables, methods=linear_methods(True)).findings
        text = " ".join(found.summary)
        assert ("more labels" in text) == bool(found.more_labels)
        assert not re.search(r"target-only|pooled|corrected|\bown\b", text)
        if found.more_labels:
            low, high = found.loss_gain_interval
            assert found.verdict == "inconclusive" and low < 0.02 and high > -0.02
            asked.append(abs(found.loss_gain))
    assert asked and min(asked) >= 0.05


def test_no_labels_are_asked_for_where_the_classes_are_already_told_apart():
    def apart(count):
        rows = signs(count, cut=0)
        return rows.assign(x=rows.x / 10 + 3 * np.sign(rows.x))

    found = transferlab.compare(apart(30), apart(200), methods=linear_methods(True)).findings
    assert (found.verdict, found.is_solved, found.more_labels) == ("inconclusive", True, None)
    assert any("nearly perfect either way" in line for line in found.summary)


def test_a_replaced_model_s_score_is_set_beside_the_new_one():
    old = {"metric": "rmse", "score": 57.21, "labelled_rows": 200}
    new = old | {"score": 41.0, "labelled_rows": 400, "test": {"score": 43.2}}
    assert about_replacing(old, new) == [
        "This replaces an earlier model. Before: rmse 57.2 expected, from 200 labels. Now: rmse 41 "
        "expected and 43.2 on its test, from 400 labels."
    ]
    assert about_replacing({}, new) == about_replacing(new, new) == []


def test_the_trivial_model_of_f1_always_answers_the_positive_class():
    random = np.random.default_rng(0)
    rows = {"x": random.normal(size=100), "y": ["yes"] * 40 + ["no"] * 60}
    found = transferlab.compare(rows, metric="f1", methods={"target-only": {}}).findings
    assert found.trivial_score == pytest.approx(2 * 0.4 / 1.4)
    assert any("always answering 'yes'" in line for line in found.summary)
