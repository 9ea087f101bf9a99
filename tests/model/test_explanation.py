"""The reasons behind predictions, on data whose rule is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import transferlab
from transferlab.cli.main import app
from transferlab.errors import TransferlabError
from transferlab.model.explanation import MOST_GROUPS

LINEAR = {"target-only": {}}


def flats(count=200):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Area": random.integers(30, 130, count),
            "noise": random.normal(size=count).round(2),
            "=Town": random.choice(["Oslo", "Lyon"], count, p=[0.25, 0.75]),
        }
    )
    return frame.assign(rent=10 * frame.Area + 400 * (frame["=Town"] == "Oslo") + frame.noise / 9)


def tickets(count=120):
    random = np.random.default_rng(0)
    filler = [f"word{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij"]
    cues = random.choice(["refund", "password", "parcel"], count)
    texts = [" ".join(random.permutation([cue, *random.choice(filler, 5)])) for cue in cues]
    return pd.DataFrame({"text": texts, "label": [f"about {cue}" for cue in cues]}), filler


@pytest.fixture(scope="module")
def rents():
    return transferlab.compare(flats(), label="rent", methods=LINEAR).model


def test_the_effects_of_a_linear_rule_are_its_terms(rents):
    new = pd.DataFrame({"Area": [125, 80], "noise": [2.0, 2.0], "=Town": ["Lyon", "Oslo"]}, [7, 3])
    found = rents.explain(new)
    assert found.index.tolist() == [7] * 3 + [3] * 3
    sizes = found.set_index("column", append=True).effect
    assert sizes[7, "Area"] == pytest.approx(10 * (125 - flats().Area.mean()), rel=0.1)
    assert sizes[3, "=Town"] == pytest.approx(300, rel=0.1)
    assert sizes[7, "=Town"] == pytest.approx(-100, rel=0.1)
    assert abs(sizes[7, "noise"]) < 10
    pd.testing.assert_frame_equal(rents.explain(new[1:]), found.loc[[3]])


def test_a_model_that_kept_no_typical_values_is_explained_too(rents):
    new = {"Area": [125], "noise": [0], "=Town": ["Oslo"]}
    found = replace(rents, background=None).explain(new)
    assert found.column.tolist() == ["Area", "=Town", "noise"]
    assert found.effect.iloc[1] == pytest.approx(200, rel=0.1)


def test_the_command_names_the_cells_as_text_and_skips_a_blank_row(rents, tmp_path):
    rents.save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("id,Area,noise,=Town\nx,125,0,Lyon\n,,,\ny,80,0,Oslo\n")
    arguments = ["predict", str(tmp_path / "model"), str(tmp_path / "new.csv"), "--keep", "id"]
    lines = CliRunner().invoke(app, [*arguments, "--explain"]).stdout.splitlines()
    assert lines[0] == "id,prediction,low,high,unsure,reasons"
    reasons = [line.rpartition(",")[2] for line in lines[1:]]
    assert reasons[0].startswith("Area = 125 (+4")
    assert "; =Town = Lyon (-" in reasons[0]
    assert not reasons[1]
    assert reasons[2].startswith("'=Town = Oslo (+")


def test_the_telling_word_is_found_in_a_short_text_and_in_a_long_one():
    frame, filler = tickets()
    model = transferlab.compare(frame, backbone="none", methods=LINEAR).model
    assert len(filler) > 4 * MOST_GROUPS
    texts = ["wordaa Refund, wordbb!", " ".join([*filler[:50], "parcel", *filler[50:]]), "?"]
    found = model.describe(texts, explain=True)
    assert [text.partition(" (+")[0] for text in found.reasons] == ['"Refund"', '"parcel"', ""]


def test_each_label_and_tags_have_reasons_of_their_own():
    frame = flats()
    frame["tags"] = np.where(frame.noise > 0, "loud;flat", "flat;quiet")
    model = transferlab.compare(frame, label=["rent", "tags"], methods=LINEAR).model
    found = model.describe({"Area": [125], "noise": [1.5], "=Town": ["Lyon"]}, explain=True)
    assert found["rent: reasons"][0].startswith("Area = 125")
    assert found["tags: reasons"][0].startswith("noise = 1.5")


def test_the_reasons_for_no_tag_speak_against_the_likeliest():
    frame = flats().drop(columns="rent")
    frame["tags"] = np.select([frame.noise > 0.5, frame.noise > 0], ["loud;busy", "loud"], "none")
    model = transferlab.compare(frame, label="tags", task="tags", methods=LINEAR).model
    found = model.describe({"Area": [125], "noise": [-1.5], "=Town": ["Lyon"]}, explain=True)
    assert found.prediction[0] == "none" and found.reasons[0].startswith("noise = -1.5 (+")


def test_a_rare_level_stays_out_of_the_typical_values():
    frame = flats().assign(owner=[f"name {n // 2}" for n in range(200)])
    table = transferlab.compare(frame, label="rent", group="none", methods=LINEAR).model
    assert "owner" in table.reader.columns.categories
    assert not any("name" in level for levels in table.background.levels for level in levels)


def test_an_image_alone_has_no_reasons(rents):
    reader = replace(rents.reader, columns_json='{"images": ["path"]}')
    with pytest.raises(TransferlabError, match="only an image"):
        replace(rents, reader=reader).explain(["a.png"])
