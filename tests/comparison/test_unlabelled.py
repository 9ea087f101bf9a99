"""`transferlab.compare` with `unlabelled` data, and with no target label at all."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.pictures import colour, paint, stand_in_backbones
from transferlab.comparison.label_first import spread_out
from transferlab.errors import TransferlabError


def circle(count, seed):
    rows = pd.DataFrame(np.random.default_rng(seed).uniform(-1, 1, (count, 3)), columns=list("abc"))
    return rows.assign(side=(np.hypot(rows.a, rows.b) < 0.8).astype(int))


OLD, TRUTH = circle(400, 0), circle(120, 1).set_index(np.arange(120) * 10)
NEW = TRUTH.drop(columns="side")


def adapt(unlabelled=NEW, source=OLD, **arguments):
    arguments = {"label": "side", "progress": False} | arguments
    return transferlab.compare(source=source, unlabelled=unlabelled, **arguments)


def adapt_linear(*tables, **arguments):
    return adapt(*tables, methods={"adapt": {}}, **arguments)


@pytest.fixture(scope="module")
def result():
    return adapt()


def test_the_source_chooses_the_learner_and_the_model_is_saved(result, tmp_path):
    assert result.findings.recommended == "adapt-trees"
    assert result.predictions.index.equals(NEW.index)
    assert np.mean(result.predictions.prediction == TRUTH.side) > 0.85
    result.model.save(tmp_path / "model")
    found = transferlab.load(tmp_path / "model").predict(NEW)
    np.testing.assert_array_equal(found, result.predictions.prediction)


def test_no_score_or_gain_is_claimed(result):
    found = json.loads(json.dumps(result.to_dict()))
    assert (found["verdict"], found["score"], found["gain"]) == ("unknown", None, None)
    assert "the accuracy on it is unknown" in found["summary"][0]
    assert not re.search("helps|improve|gain|Expect", repr(result))
    assert found["shift"]["could_be_chance"]
    assert not found["shift"]["columns"]
    assert found["shift"]["unlike_share"] < 0.05


def test_the_first_rows_to_label_lie_all_over_the_new_data_and_none_repeats(result):
    chosen = NEW.loc[result.label_first.index[:8]]
    assert len(set(zip(chosen.a > 0, chosen.b > 0, strict=True))) == 4
    repeated = adapt_linear(pd.concat([NEW[:12]] * 5)).label_first
    assert sorted(repeated.index) == list(NEW.index[:12])


def test_once_there_are_enough_labels_the_next_rows_lie_near_the_boundary():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(-1, 1, (500, 2)), columns=["a", "b"])
    labelled = rows[:100].assign(label=np.where(rows.a[:100] > 0, "right", "left"))
    chosen = transferlab.compare(labelled, unlabelled=rows[100:]).label_first.index[:8]
    assert rows.a[chosen].abs().mean() < 0.2


def test_a_crowd_comes_before_an_oddity_and_each_crowd_before_a_second_of_one():
    places = np.array([0, 0.1, 0.2, 5, 5.1, 5.2, 5.3, -4])
    distances = np.abs(places - places[:, None])
    first, second = spread_out(distances, np.full(8, 3.0), np.ones(8), 2)
    assert (first in (4, 5), second) == (True, 1)


def test_labels_among_the_unlabelled_rows_are_named_and_not_used():
    plain = adapt_linear()
    for column in (TRUTH.side, 1 - TRUTH.side, None, "?"):
        result = adapt_linear(NEW.assign(side=column))
        pd.testing.assert_frame_equal(result.predictions, plain.predictions)
        is_told = "give that table as --target" in " ".join(result.findings.notices)
        assert is_told == isinstance(column, pd.Series)


def test_a_shift_in_numbers_is_described():
    old = OLD.assign(side=3 * OLD.a + OLD.b + 5, only_old=OLD.b**2, gone=OLD.c**2)
    new = NEW.assign(c=NEW.c + 4, only_new=NEW.b**2, gone=None)
    result = adapt(new, old)
    findings, shift = result.findings, result.findings.shift
    assert (findings.task, findings.recommended) == ("regression", "adapt")
    assert [one.column for one in shift.columns] == ["c"]
    assert shift.told_apart > 0.95 < shift.unlike_share
    assert not shift.class_shares
    assert "next to no such values in 'c'" in " ".join(findings.summary)
    assert [line for line in findings.data if line.startswith("Left out")] == [
        "Left out: 'gone', which is empty in the unlabelled data.",
        "Left out: 'only_old', which is not in the unlabelled data.",
        "Left out: 'only_new', which is not in the source.",
    ]
    assert (result.predictions.prediction - 3 * NEW.a - NEW.b - 5).abs().max() < 0.2


def reviews(thing, good, bad, seed):
    random, moods = np.random.default_rng(seed), ["good"] * good + ["bad"] * bad
    words = {"good": ["fine", "great", "lovely"], "bad": ["awful", "poor", "dull"]}
    texts = [
        f"the {thing} was {' and '.join(random.choice(words[m], 2))} on day {n}"
        for n, m in enumerate(moods)
    ]
    return pd.DataFrame({"text": texts, "label": moods})


def test_texts_name_their_words_and_their_class_shares():
    old, new = reviews("book", 50, 50, 0), reviews("kettle", 12, 48, 1)
    result = adapt(list(new.text), old, label=None, backbone="none")
    shift = result.findings.shift
    assert (shift.commoner_words, shift.rarer_words) == (["kettle"], ["book"])
    bad = shift.class_shares[0]
    assert (bad.name, bad.source) == ("bad", 0.5)
    assert bad.estimates == pytest.approx([0.8, 0.8], abs=0.08)
    assert list(result.predictions.prediction) == list(new.label)


def test_the_changed_predictions_are_counted_against_the_sources_own_model():
    old, new = OLD.assign(side=OLD.a > 0), NEW.assign(a=NEW.a + 0.5)
    plain, centred = (adapt(new, old, methods={name: {}}) for name in ("source-only", "centring"))
    changed = (plain.predictions.prediction != centred.predictions.prediction).sum()
    assert plain.findings.changed_predictions == 0 < changed
    assert centred.findings.changed_predictions == changed


def test_the_classes_are_those_of_all_the_sources():
    other = OLD[:40].assign(side=2, c=OLD.c[:40] + 9)
    assert list(adapt_linear(NEW, [OLD, other]).model.classes_) == [0, 1, 2]


def test_the_folders_of_unlabelled_images_are_no_labels(tmp_path, monkeypatch):
    (backbone,) = stand_in_backbones(tmp_path, monkeypatch, backbone=colour)
    old = paint(tmp_path / "old", {"red": 6, "blue": 6})
    new = paint(tmp_path / "new", {"red": 2, "blue": 1})
    (new / "red").rename(new / "monday")
    (new / "blue/0.png").rename(new / "loose.png")
    (new / "monday/1.png").rename(new / "blue/1.png")
    (new / "copy.png").write_bytes((new / "loose.png").read_bytes())
    result = transferlab.compare(source=old, unlabelled=new, backbone=backbone, progress=False)
    assert result.predictions.set_index("path").prediction.to_dict() == {
        "blue/1.png": "red",
        "copy.png": "blue",
        "loose.png": "blue",
        "monday/0.png": "red",
    }
    assert len(result.findings.label_first) == 3
    assert "'blue' are not taken as labels" in " ".join(result.findings.notices)
    with pytest.raises(TransferlabError, match="give it as --unlabelled"):
        transferlab.compare(new / "monday", old, backbone=backbone)


def test_beside_a_target_they_are_further_target_rows_and_are_predicted():
    target = circle(30, 2)
    new = pd.concat([NEW, target[:3].drop(columns="side").set_index(np.array([1, 2, 3]))])
    methods = {"target-only": {}, "self-training": {"rounds": 1}}
    result = adapt(new, target=target, methods=methods)
    assert result.verdict != "unknown"
    assert not result.methods.note.any()
    assert (len(result.predictions), len(result.unlabelled)) == (30, 123)
    np.testing.assert_array_equal(result.unlabelled.prediction, result.model.predict(new))
    assert len(result.label_first) == 30
    assert not {1, 2, 3} & set(result.label_first.index)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"unlabelled": None}, "give the new data"),
        ({"source": None}, "--unlabelled needs a --source"),
        ({"unlabelled": NEW.add_prefix("x")}, "has none of the columns 'a', 'b', 'c'"),
        ({"unlabelled": NEW[["a"]], "target": OLD}, "unlabelled data has no column 'b', 'c'"),
        ({"unlabelled": None, "target": NEW.assign(side=None)}, "give it as --unlabelled"),
        ({"methods": {"pooled": {}}}, "pooled: it needs target labels"),
        ({"methods": {"adapt": {"cost": {"sweep": [1, 2]}}}}, "list a method for each"),
        ({"source": OLD.assign(side=OLD.a), "methods": {"class-shares": {}}}, "no method gave"),
    ],
)
def test_a_wrong_combination_is_named(arguments, message):
    with pytest.raises(TransferlabError, match=message):
        adapt(**arguments)
