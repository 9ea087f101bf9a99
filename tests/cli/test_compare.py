"""`compare` and `predict`, as their three kinds of user would run them."""

import csv
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

import transferlab
from tests.support.problems import COLUMN, TEAMS, tickets
from tests.support.study_folder import ROOT, StudyFolder
from transferlab.cli.main import app
from transferlab.comparison.request import Request, propose
from transferlab.errors import TransferlabError
from transferlab.pipeline.compare_folder import (
    Inputs,
    check_destination,
    claim_destination,
    write_study,
)
from transferlab.pipeline.run import run_study_folder
from transferlab.storage import read_json

# Unlike in brightness too, since the source encoder sees grey.
COLOURS = {"red é": (200, 0, 0), "green": (0, 200, 200), "blue": (0, 0, 60)}


def compare(shell, *arguments):
    process = shell.start(
        "bash", "-c", 'transferlab compare --json "$@" 2> progress.txt', "-", *arguments
    )
    output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, (shell.path / "progress.txt").read_text()
    return json.loads(output)


@pytest.mark.slow
def test_tickets_from_two_spreadsheets_to_a_model_and_a_new_method(tmp_path):
    shell, unseen = StudyFolder(tmp_path), tickets(60, 2)
    tickets(30, 0).to_excel(tmp_path / "new é.xlsx", index=False)
    tickets(600, 1).to_csv(tmp_path / "old.csv", sep=";", index=False, encoding="cp1252")
    unseen.loc[59, COLUMN] = "nothing familiar whatsoever"
    unseen[[COLUMN, "ID"]].to_csv(tmp_path / "unseen.csv", index=False)
    inputs = {path: path.read_bytes() for path in tmp_path.iterdir()}
    verdict = compare(
        shell,
        "--target",
        "new é.xlsx",
        "--source",
        "old.csv",
        "--label",
        "team",
        "--out",
        "out",
        "--backbone",
        "none",
    )
    assert verdict["verdict"] == "helps"
    assert 0 < verdict["interval"][0] < verdict["gain"] < verdict["interval"][1]
    assert "Left out: 'ID', which is an identifier." in verdict["data"]
    assert all(path.read_bytes() == content for path, content in inputs.items())

    folder = StudyFolder(shutil.move(tmp_path / "out", tmp_path / "moved"))
    rows = list(
        csv.DictReader(shell.run("transferlab", "predict", "moved", "unseen.csv").splitlines())
    )
    assert [row["prediction"] for row in rows[:59]] == (["NA", "'@Crédit", "<script>&"] * 20)[:59]
    assert [row["unsure"] for row in rows[-2:]] == ["False", "True"]
    model = transferlab.load(folder.path)
    assert list(model.predict(unseen)[:3]) == list(model.predict(list(unseen[COLUMN][:3]))) == TEAMS
    probabilities = [float(row["probability"]) for row in rows]
    np.testing.assert_allclose(model.predict_proba(unseen).max(axis=1), probabilities, atol=1e-4)
    page = (folder.path / "reports/index.html").read_text()
    assert "<script>" not in page
    for part in ("class by class", "Mistakes", "least trusted", "confusion", "learning-curve"):
        assert part in page
    assert folder.jobs_run_by("dvc", "repro") == []
    listed = folder.run("git", "status", "--porcelain", "--untracked-files=all")
    assert re.findall(r"\S*(?:target|source|reports|results)\S*", listed) == [
        "reports/main-scores.json",
        "reports/own/metrics.json",
    ]

    # The example in the docs, and a scikit-learn estimator.
    manual = (ROOT / "docs/extending.md").read_text()
    (folder.path / "methods/nearest_mean.py").write_text(
        re.search("```python\n(.*?)```", manual, re.S)[1]
    )
    added = {
        "nearest-mean": {},
        "bayes": {"use": "estimator", "estimator": "sklearn.naive_bayes.ComplementNB"},
    }
    folder.edit(lambda studies: studies["own"]["methods"].update(added))
    summaries, before = (
        ["own/fit/curve", "own/fit/refit", "own/fit/weigh", "own/summarise/own"],
        folder.rows("own"),
    )
    new = [
        "own/fit/bayes.seed0",
        "own/fit/nearest-mean.seed0",
        "own/fit/target-only-complementnb.seed0",
    ]
    assert folder.jobs_run_by("snakemake") == sorted(new + summaries)
    assert len(folder.rows("own")) == len(before) + 30
    folder.replace("methods/nearest_mean.py", "/ 2", "/ 2.0")
    assert folder.jobs_run_by("dvc", "repro") == sorted(new[1:2] + summaries)
    with pytest.raises(TransferlabError, match=r"params\.yaml has been changed by hand"):
        claim_destination(folder.path, Inputs(tmp_path / "old.csv")).__enter__()
    (folder.path / "reports/own/model/weights.npz").write_bytes(b"cut")
    with pytest.raises(TransferlabError, match="damaged"):
        transferlab.load(folder.path)


def test_a_shuffled_source_of_numbers_is_not_used(tmp_path):
    random = np.random.default_rng(0)

    def table(count):
        frame = pd.DataFrame(random.normal(size=(count, 4)), columns=list("abcd"))
        return frame.assign(label=3 * frame.a - frame.b + random.normal(0, 0.3, count))

    new = table(40).assign(item=[f"item-{n}" for n in range(40)])
    new.loc[40] = [*new.iloc[:, :-1].sum(), "Total"]
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    table(300).assign(label=table(300).label).to_parquet(tmp_path / "old.parquet")
    verdict = compare(
        StudyFolder(tmp_path), "--target", "new.csv", "--source", "old.parquet", "--out", "out"
    )
    assert (verdict["task"], verdict["labelled_rows"]) == ("regression", 40)
    assert verdict["verdict"] != "helps"
    unseen = table(200)
    answers = transferlab.load(tmp_path / "out").describe(unseen)
    assert (answers.prediction - unseen.label).std() < 1.3 * verdict["baseline_score"]
    assert 0.75 < unseen.label.between(answers.low, answers.high).mean() < 0.99


@pytest.fixture
def tiny_backbone(tmp_path):
    from transformers import BitImageProcessor, Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
    Dinov2Model(Dinov2Config(**sizes, initializer_range=0.5)).save_pretrained(tmp_path / "backbone")
    BitImageProcessor(size={"shortest_edge": 28}, crop_size=28).save_pretrained(
        tmp_path / "backbone"
    )
    return tmp_path / "backbone"


def photos(folder, counts):
    random = np.random.default_rng(sum(counts))
    for (name, colour), count in zip(COLOURS.items(), counts, strict=True):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = (colour + random.integers(0, 50, (30, 40, 3))).astype(np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{number}.JPG")


@pytest.mark.slow
def test_five_photos_a_class_with_a_local_backbone(tmp_path, tiny_backbone):
    photos(tmp_path / "photos", (5, 5, 7))
    photos(tmp_path / "unseen", (1, 1, 1))
    shell = StudyFolder(tmp_path, HF_HUB_OFFLINE="1")
    verdict = compare(shell, "--target", "photos", "--backbone", tiny_backbone, "--out", "out")
    assert verdict["compared"] in ("blend", "backbone+prototypes", "backbone+finetune")
    rows = list(csv.DictReader(shell.run("transferlab", "predict", "out", "unseen").splitlines()))
    assert [(row["path"], row["prediction"]) for row in rows] == [
        (f"unseen/{n}/0.JPG", n) for n in sorted(COLOURS)
    ]
    Image.new("RGB", (30, 30), (255, 255, 255)).save(tmp_path / "other.png")
    assert transferlab.load(tmp_path / "out").describe(tmp_path / "other.png").unsure.all()


@pytest.mark.slow
def test_source_images_are_pooled_or_pretrained_on(tmp_path, tiny_backbone):
    inputs, folder = [tmp_path / "new", tmp_path / "old"], StudyFolder(tmp_path / "out")
    photos(inputs[0], (3, 3, 3))
    photos(inputs[1], (8, 8, 8))
    study = propose(
        Request(target=inputs[0], sources=inputs[1:], backbones=[str(tiny_backbone)])
    ).settings
    assert {"backbone+pooled", "source+prototypes"} < study["methods"].keys()
    # With the pretrained encoder as the baseline, it is that model which is saved.
    study["methods"] = {"target-only": {"use": "source+prototypes"}}
    study |= {"pretraining_steps": 20}
    write_study(folder.path, Inputs(inputs[0], inputs[1:]), study)
    folder.run("snakemake")
    verdict = json.loads((folder.path / "reports/own/verdict.json").read_text())
    assert verdict["source_rows"] == 24
    assert (folder.path / "reports/own/model/encoder.safetensors").exists()
    photos(tmp_path / "unseen", (1, 1, 1))
    assert list(transferlab.load(folder.path).predict(tmp_path / "unseen")) == sorted(COLOURS)


@pytest.mark.slow
def test_text_through_a_local_backbone(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "refund", "password", "please", "help"]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "backbone")
    BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(tmp_path / "backbone")
    # Uneven lengths, since texts are sorted into batches and must come back in order.
    texts = [f"{words[5 + n % 2]} " * (3 + n * 7 % 11) + f"please help {n}" for n in range(24)]
    pd.DataFrame({"text": texts, "label": ["billing", "login"] * 12}).to_csv(tmp_path / "new.csv")
    shell = StudyFolder(tmp_path, HF_HUB_OFFLINE="1")
    assert (
        compare(shell, "--target", "new.csv", "--backbone", "backbone", "--out", "out")["score"]
        == 1
    )
    model, unseen = transferlab.load(tmp_path / "out"), ["password " * 9, "refund " * 4]
    assert list(model.predict(unseen)) == ["login", "billing"]


def test_out_never_overwrites_what_it_did_not_make(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(TransferlabError, match="was not made by"):
        check_destination(tmp_path, Inputs(tmp_path / "mine.txt"))
    with pytest.raises(TransferlabError, match="lies inside"):
        check_destination(tmp_path / "out", Inputs(tmp_path))


@pytest.mark.parametrize("option", ["--source-label", "--target", "--group"])
def test_a_second_value_for_one_option_is_refused(option):
    result = CliRunner().invoke(app, ["compare", "--out", "study", option, "a", f"{option}=b"])
    assert f"{option} is given 2 times" in str(result.exception)


def test_a_code_for_missing_that_only_the_test_file_has_is_not_scored(tmp_path):
    sizes = np.random.default_rng(0).uniform(1, 9, 80).round(2)
    rows = pd.DataFrame({"size": sizes, "level": (3 * sizes + np.sin(9 * sizes)).round(2)})
    rows[:40].to_csv(tmp_path / "new.csv", index=False)
    rows.loc[[50, 60, 70], "level"] = -999
    rows[40:].to_csv(tmp_path / "test.csv", index=False)
    files = Inputs(tmp_path / "new.csv", test=tmp_path / "test.csv")
    settings = propose(Request(target=files.target, test=files.test, label="level")).settings
    write_study(tmp_path / "out", files, settings | {"methods": {"target-only": {}}})
    run_study_folder(tmp_path / "out", 1)
    found = read_json(tmp_path / "out/reports/own/verdict.json")["test"]
    assert found["rows"] == 37 and found["score"] < 2
