"""Files that once gave a wrong answer, each from the file to its predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.study_folder import StudyFolder

INPUTS = Path(__file__).parents[1] / "datasets" / "inputs"


def compare(name, label, **settings):
    return transferlab.compare(INPUTS / name, label=label, **settings)


def test_copied_texts_do_not_make_coin_tosses_predictable():
    source = INPUTS / "copied-source.csv"
    copied = compare("copied-target.csv", "label", source=source, backbone="none").findings
    thrice = compare("short-texts-thrice.csv", "label", backbone="none").findings
    assert max(copied.score, thrice.score) < 0.65
    assert copied.verdict != "helps"


def test_the_fares_of_one_route_are_different_cases():
    found = compare("routes.csv", "fare", test=INPUTS / "routes-test.csv", backbone="none").findings
    assert found.score == pytest.approx(found.test.score, rel=0.3)
    assert found.score < 10


def test_a_steeper_source_does_not_help_a_clean_line():
    others = {"source": INPUTS / "steeper-source.csv", "test": INPUTS / "steeper-unseen.csv"}
    findings = compare("steeper-target.csv", "price", **others).findings
    assert findings.verdict != "helps"
    assert findings.test.score < 1.05


def test_houses_are_priced_as_by_least_squares():
    assert compare("houses.csv", "price").findings.score < 3300


def test_fraud_is_predicted_from_rare_flags():
    rows = pd.read_csv(INPUTS / "rare-flags.csv", dtype={"fraud": str})
    assert (compare("rare-flags.csv", "fraud").model.predict(rows) == rows.fraud).all()


@pytest.mark.parametrize(
    ("name", "label", "rows", "expected"),
    [
        ("total-and-footnote.csv", "price", {"shop": ["a", "b"], "area": [25, 75]}, [750, 2250]),
        ("dot-thousands.tsv", "rent", {"area": [190]}, [1900]),
    ],
)
def test_numbers_are_predicted_at_their_true_size(name, label, rows, expected):
    np.testing.assert_allclose(compare(name, label).model.predict(rows), expected, rtol=0.04)


def test_the_commands_take_an_encoding_and_answer_row_for_row(tmp_path):
    shell, rows = StudyFolder(tmp_path), pd.read_csv(INPUTS / "windows-1251.csv", encoding="cp1251")
    rows.to_csv(tmp_path / "new.csv", index=False, encoding="koi8-r")
    unseen = "номер,region,amount,age\n=1+1,East,900,30\n,,,\n2,North,2500,70\n"
    (tmp_path / "unseen.csv").write_text(unseen, encoding="koi8-r")
    named = "--encoding", "koi8-r"
    shell.run(
        "transferlab", "compare", "--target", "new.csv", "--label", "team", "--out", "o", *named
    )
    shell.run(
        "bash", "-c", 'transferlab predict o unseen.csv --keep номер "$@" > found', "-", *named
    )
    header, first, blank, last = (tmp_path / "found").read_text().splitlines()
    assert (header, blank) == ("номер,prediction,probability,unsure", ",,,")
    assert [line.split(",")[0] for line in (first, last)] == ["'=1+1", "2"]
    assert {line.split(",")[1] for line in (first, last)} <= {"сбой", "счёт", "цена"}
