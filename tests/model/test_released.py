"""Models and study folders that a release stored must open, and predict as they did."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import transferlab
from tests.support.backbones import VISION, save_image_model, save_text_model
from tests.support.study_folder import StudyFolder

ARCHIVE = Path(__file__).parent / "released/format-3.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    EXPECTED = json.load(archive.extractfile("./expected.json"))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    top = tmp_path_factory.mktemp("released")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(top, filter="data")
    save_text_model(top / "made-up/text")
    save_image_model(top / "made-up/image", "ViTModel", **VISION)
    return top


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_predicts_the_same_and_again_once_saved_anew(stored, name, monkeypatch, tmp_path):
    monkeypatch.setattr("transferlab.features.pretrained.model_folder", lambda n, *_: stored / n)
    monkeypatch.chdir(stored)
    expected = pd.DataFrame(EXPECTED[name]["described"])
    has_classes = any(column.startswith("probability of") for column in expected)
    transferlab.load(name).save(tmp_path / "anew")
    for model in map(transferlab.load, (name, tmp_path / "anew")):
        found = model.describe(EXPECTED[name]["input"], probabilities=has_classes)
        # A backbone's last digits depend on the processor.
        has_network = any(word in name for word in ("embedding", "tuned", "image-", "encoder"))
        tolerance = {"atol": 0.02} if has_network else {"rtol": 1e-9}
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, **tolerance)


@pytest.mark.parametrize(
    ("folder", "study", "method"),
    [("compared", "own", "target-only"), ("study", "flats", "pooled")],
)
def test_a_study_s_predictions_are_read(stored, folder, study, method):
    found = transferlab.results(stored / folder, study).predictions(method)
    expected = pd.read_csv(stored / f"{folder}-{method}.csv")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "study"), [("compared", "own"), ("study", "flats")])
def test_a_study_folder_is_exported_and_runs_again(stored, name, study, tmp_path):
    folder = StudyFolder(stored / name).copy(tmp_path / name)
    before = {row["method"] for row in folder.rows(study)}
    folder.run("transferlab", "export")
    folder.run("transferlab", "run")
    assert {row["method"] for row in folder.rows(study)} >= before
