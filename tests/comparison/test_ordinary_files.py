"""Made-up files of kinds that are easily misread, from the file to the score or the prediction."""

from pathlib import Path

import pandas as pd
import pytest

import transferlab
from transferlab.errors import TransferlabError

INPUTS = Path(__file__).parents[1] / "datasets" / "inputs"


def compare(name, label, **options):
    return transferlab.compare(INPUTS / f"{name}.csv", label=label, backbone="none", **options)


@pytest.mark.parametrize(
    ("name", "label", "score", "named"),
    [
        ("stray-numbers", "label", pytest.approx(0.93, abs=0.04), "'4', '8', '5.2' count as"),
        ("stray-ranges", "price", pytest.approx(19, abs=4), "'900 - 1100', '120Sq. Yards'"),
        ("pounds-1252", "Churn", pytest.approx(0.96, abs=0.03), "is not in UTF-8"),
        ("durations", "cost", pytest.approx(3, abs=0.7), ""),
    ],
)
def test_the_column_that_decides_is_used(name, label, score, named):
    findings = compare(name, label).findings
    assert findings.score == score
    assert named in " ".join(findings.notices)


@pytest.mark.parametrize(
    ("name", "label", "labelled", "named"),
    [
        ("bare-unit", "price", 40, "'bhp' counts as missing"),
        ("missing-code", "level", 138, "'-999.0' counts as missing"),
        ("two-blocks", "label", 50, "skipped as titles: row 29"),
    ],
)
def test_what_is_not_used_is_named(name, label, labelled, named):
    findings = compare(name, label).findings
    assert findings.labelled_rows == labelled
    assert named in " ".join(findings.notices)


@pytest.mark.parametrize(
    ("name", "label", "ignore", "first"),
    [("decimal", "price", "floors", [12.5, 27.5]), ("flags", "spend", None, [100, 150])],
)
def test_new_rows_are_read_as_the_training_rows_were(name, label, ignore, first):
    model = compare(f"{name}-train", label, ignore=ignore).model
    assert model.predict(INPUTS / f"{name}-new.csv")[:2] == pytest.approx(first, rel=0.05)


@pytest.mark.parametrize(
    ("name", "message"), [("rate", "'40%' is in another unit"), ("days", "are not day-first")]
)
def test_new_rows_that_contradict_the_training_are_refused(name, message):
    model = compare(f"{name}-train", "price").model
    with pytest.raises(TransferlabError, match=message):
        model.predict(INPUTS / f"{name}-new.csv")


def test_hundreds_of_class_codes_are_not_regressed():
    with pytest.raises(TransferlabError, match="500 classes; the limit is 200"):
        compare("many-classes", "class_id")


def test_every_message_is_predicted():
    predictions = compare("notes-train", "label").model.predict(INPUTS / "notes-new.csv")
    assert (len(predictions), predictions[-1]) == (7, "billing")


@pytest.mark.parametrize("role", ["source", "target"])
def test_unlabelled_rows_get_what_predict_gives_them(role):
    for name in ("flats-serial-dates.csv", "flats-strange.csv"):
        given = {role: INPUTS / "flats-source.csv", "unlabelled": INPUTS / name}
        result = transferlab.compare(**given, label="price")
        assert "dates 'listed'" in " ".join(result.findings.data)
        described = result.model.describe(INPUTS / name)
        pd.testing.assert_frame_equal(result.unlabelled.drop(columns="row"), described)
        assert described.unsure[:3].tolist() == ["strange" in name] * 2 + [False]


def test_described_columns_can_be_assigned_to_their_data_frame():
    rows = pd.read_csv(INPUTS / "flags-train.csv").sample(frac=1, random_state=0)
    model = transferlab.compare(rows, label="spend").model
    rows["prediction"] = model.describe(rows).prediction
    assert rows.prediction.tolist() == model.predict(rows).tolist()
