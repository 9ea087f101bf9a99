"""Starting from class names, and rounds of labelling, in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.pictures import COLOURS, colour, meaning, messages, paint, stand_in_backbones
from transferlab.comparison.replay import EarlierRounds
from transferlab.errors import TransferlabError
from transferlab.features.pretrained import Pretrained

NAMES = ["refund", "delivery", "repair"]
INBOX, NEW = messages(240), messages(150, 1)
INPUTS = Path(__file__).parents[1] / "datasets/inputs"


@pytest.fixture
def compare(tmp_path, monkeypatch):
    (backbone,) = stand_in_backbones(tmp_path, monkeypatch, meaning=meaning)
    return lambda *data, **options: transferlab.compare(*data, **{"backbone": backbone} | options)


def accuracy(result, rows=NEW):
    return (result.model.predict(rows) == rows.label).mean()


def test_names_alone_give_a_model_whose_score_is_unknown(compare, tmp_path):
    result = compare(unlabelled=INBOX[["text"]], class_names=NAMES)
    assert (result.verdict, result.findings.score) == ("unknown", None)
    assert "its accuracy is unknown" in repr(result)
    assert accuracy(result) > 0.95
    result.model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(
        transferlab.load(tmp_path / "model").describe(NEW), result.model.describe(NEW)
    )


def test_the_labels_of_unlabelled_rows_are_never_read(compare):
    wrong = INBOX.assign(label=np.roll(INBOX.label, 1))
    result = compare(unlabelled=wrong, class_names=NAMES, test=NEW)
    assert result.findings.test.score == accuracy(result) > 0.95


def test_descriptions_give_codes_a_meaning(compare):
    codes = dict(zip(NAMES, range(3), strict=True))
    few, new = (rows.assign(label=rows.label.map(codes)) for rows in (INBOX[:3], NEW))
    result = compare(few, class_names={code: name for name, code in codes.items()})
    assert result.findings.names_alone.score == 1
    assert accuracy(result, new) > 0.95
    assert compare(few).findings.names_alone is None


def test_names_get_a_verdict_of_their_own(compare):
    found = compare(INBOX[:12], unlabelled=INBOX[12:][["text"]]).findings
    assert found.names.used
    assert sum("the classes' names" in line for line in found.summary) == 1
    assert compare(INBOX[:12].replace(NAMES, ["A", "B", "C"])).findings.names is None


def test_misleading_names_cost_nothing(compare):
    turned = dict(zip(NAMES, np.roll(NAMES, 1), strict=True))
    few, new = (rows.assign(label=rows.label.map(turned)) for rows in (INBOX[:12], NEW))
    result = compare(few)
    assert result.findings.names.verdict != "helps"
    assert accuracy(result, new) > 0.95


def test_a_class_with_no_example_is_predicted_beside_those_with_many(compare):
    every = messages(200, 2, [*NAMES, "password"])
    result = compare(INBOX[:90], class_names=["password"])
    assert accuracy(result, every[every.label == "password"]) > 0.9
    assert accuracy(result) > 0.95
    np.testing.assert_allclose(result.model.predict_proba(every).sum(axis=1), 1)
    with_source = compare(source=INBOX, unlabelled=every[["text"]], class_names=["password"])
    assert accuracy(with_source, every) > 0.95


def test_tags_start_from_names_too(compare):
    first, second = messages(120, 3), messages(120, 4, [*NAMES, "password"])
    texts = pd.DataFrame({"text": first.text + " " + second.text})
    truth = [{*pair} for pair in zip(first.label, second.label, strict=True)]
    result = compare(unlabelled=texts, class_names=[*NAMES, "password"], task="tags")
    for _ in range(2):
        found = [set(tags.split(";")) for tags in result.model.predict(texts)]
        assert np.mean([len(a & b) / len(a | b) for a, b in zip(found, truth, strict=True)]) > 0.7
        result = result.with_labels({n: ";".join(truth[n]) for n in result.label_first.index})
    assert result.findings.labelled_rows == 60
    assert result.findings.score > 0.8


def test_a_round_embeds_nothing_again_and_asks_for_other_rows(compare, monkeypatch):
    inbox = INBOX.set_axis([f"t{n}" for n in INBOX.index])
    result = compare(unlabelled=inbox[["text"]], class_names=NAMES)
    with monkeypatch.context() as patch:
        patch.delattr(Pretrained, "_embed")
        asked = []
        for count in (4, 30, 30):
            asked += list(result.label_first.index[:count])
            result = result.with_labels(inbox.label[asked[-count:]])
            assert result.findings.labelled_rows == len(set(asked)) == len(asked)
    found = result.findings
    assert [point.labels for point in found.rounds.curve] == [0, 4, 34, 64]
    assert found.rounds.random_rows == 1 + 7 + 7
    assert found.rounds.more_labels_pay is False
    assert found.score_interval[0] < accuracy(result) <= found.score_interval[1]
    assert set(result.predictions.index) == set(asked)
    assert result.unlabelled["your label"].dropna().to_dict() == inbox.label[asked].to_dict()


def test_a_step_of_the_curve_gains_no_more_than_the_predictions_that_it_changed(
    compare, monkeypatch
):
    def all_wrong_before(parts):
        found = joined(parts)
        earlier = {found.previous: np.roll(found.held_out[found.previous], 1, axis=1)}
        return EarlierRounds(found.held_out | earlier, found.previous, changed=0.1)

    joined = EarlierRounds.joined
    monkeypatch.setattr(EarlierRounds, "joined", all_wrong_before)
    result = compare(unlabelled=INBOX[["text"]], class_names=NAMES)
    before, after = result.with_labels(INBOX.label[result.label_first.index]).findings.rounds.curve
    assert after.score - before.score == pytest.approx(0.1)


def test_a_wrong_label_is_listed_until_it_is_mended(compare):
    result = compare(unlabelled=INBOX[["text"]], class_names=NAMES)
    labels = INBOX.label[result.label_first.index]
    row, right = labels.index[5], labels.iloc[5]
    wrong = next(name for name in NAMES if name != right)
    result = result.with_labels(labels.mask(labels.index == row, wrong))
    assert [(one.label, one.predicted) for one in result.findings.second_look] == [(wrong, right)]
    assert result.with_labels({row: right}).findings.second_look == []


def test_a_round_may_bring_a_class_but_not_a_slip(compare):
    inbox = messages(200, 2, [*NAMES, "password"])
    result = compare(unlabelled=inbox[["text"]], class_names=NAMES)
    labels = inbox.label[result.label_first.index]
    assert (
        accuracy(result.with_labels(labels.str.upper().replace("PASSWORD", "password")), inbox)
        > 0.95
    )
    rows = labels.index[labels == "password"]
    mended = result.with_labels(labels).with_labels(dict.fromkeys(rows, "refund"))
    assert sorted(mended.model.classes_) == sorted(NAMES)
    with pytest.raises(TransferlabError, match=r"'refnud' is not among.*mean 'refund'"):
        result.with_labels(labels.replace("refund", "refnud"))
    with pytest.raises(TransferlabError, match="no index 999"):
        result.with_labels({999: "refund"})


def test_rounds_serve_a_table_of_numbers_too():
    random = np.random.default_rng(0)
    old, new = (pd.DataFrame(random.normal(size=(150, 2)), columns=["a", "b"]) for _ in range(2))
    result = transferlab.compare(source=old.assign(y=old.a + old.b), unlabelled=new, label="y")
    result = result.with_labels((new.a + new.b + 5)[result.label_first.index])
    assert result.findings.labelled_rows == 30
    assert np.abs(result.model.predict(new) - new.a - new.b - 5).mean() < 0.3


def test_texts_of_no_known_class_are_unsure(compare):
    strangers = messages(100, 5, [""])
    for result in (compare(INBOX[:60]), compare(unlabelled=INBOX[["text"]], class_names=NAMES)):
        assert result.model.describe(strangers).unsure.mean() > 0.8
        assert result.model.describe(NEW).unsure.mean() < 0.15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_names": ["late_parcel", "refund", "Late parcel"]}, "'late_parcel' is named twice"),
        ({"class_names": ["refund", " "]}, "a class needs a name"),
        ({"class_names": ["refund"]}, "at least two classes"),
        ({"class_names": "refund"}, "a list of names"),
        ({"class_names": ["P1", "refund"]}, "'P1': with no example, a class needs words"),
        ({"class_names": NAMES, "backbone": "none"}, "and a backbone"),
        ({"class_names": NAMES, "unlabelled": {"age": range(50)}}, "needs texts or photos"),
        ({"class_names": NAMES, "target": INBOX.assign(label=INBOX.index / 7)}, "is a number"),
    ],
)
def test_names_that_cannot_be_used_are_refused(compare, options, message):
    with pytest.raises(TransferlabError, match=message):
        compare(**{"unlabelled": INBOX[["text"]]} | options)


@pytest.fixture
def two_towers(tmp_path, monkeypatch):
    def tinted(image):
        return np.r_[np.asarray(image, float).mean(axis=(0, 1)) - 120, 30]

    def embed_captions(backbone, captions, device):
        shown = (next((COLOURS[n] for n in COLOURS if n in one), (0, 0, 0)) for one in captions)
        return np.array([tinted([[one]]) / 100 for one in shown])

    plain, both = stand_in_backbones(tmp_path, monkeypatch, plain=colour, both=tinted)
    (both / "config.json").write_text('{"text_config": {}, "vision_config": {}}')
    monkeypatch.setattr(Pretrained, "embed_captions", embed_captions)
    monkeypatch.setattr("transferlab.comparison.defaults.IMAGE_NAMING_BACKBONE", str(both))
    return plain, both


@pytest.mark.parametrize("has_text_tower", [False, True])
def test_photos_start_from_names(tmp_path, two_towers, has_text_tower):
    inbox = paint(tmp_path / "inbox", {"red": 30, "blue": 8, "green": 8})
    result = transferlab.compare(
        unlabelled=inbox, class_names=["red", "green", "blue"], backbone=two_towers[has_text_tower]
    )
    truth = result.unlabelled.path.str.partition("/")[0]
    assert (result.unlabelled.prediction == truth).all()
    result = result.with_labels(truth[result.label_first.index])
    assert list(result.model.predict(inbox)) == list(truth)


def test_one_photo_of_each_class_will_do_with_no_text_tower(tmp_path, two_towers):
    few = paint(tmp_path / "few", dict.fromkeys(["red", "green", "blue"], 1))
    result = transferlab.compare(few, backbone=two_towers[0])
    assert "too few to cross-validate" in repr(result)
    assert set(result.model.predict(paint(tmp_path / "new", {"green": 9}))) == {"green"}


@pytest.mark.slow
def test_the_default_backbones_know_off_topic_texts():
    model = transferlab.compare(INPUTS / "intents.csv").model
    assert model.describe(INPUTS / "intents-other.csv").unsure.all()
    known = ["my lamp was charged twice", "where is my phone", "the kettle is broken"]
    assert model.describe(known).unsure.tolist() == [False] * 3
