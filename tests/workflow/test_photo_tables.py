"""A table's photos in a study folder: held, watched, and found again after a move."""

import html
import io
import re
import shutil
from itertools import combinations

import pandas as pd
import pytest
from ruamel.yaml import YAML

from tests.support.backbones import VISION, save_image_model, save_text_model
from tests.support.pictures import labelled_photos, paint, photo
from tests.support.study_folder import StudyFolder
from transferlab.pipeline.scaffold import create_study_folder

CLASSES = ("red", "blue")


@pytest.fixture
def backbone(tmp_path):
    save_image_model(tmp_path / "eyes", "ViTModel", **VISION)
    return tmp_path / "eyes"


def write_table(path, photos, count, written=str):
    files = sorted(paint(photos, dict.fromkeys(CLASSES, count)).glob("*/*"))
    rows = pd.DataFrame({"photo": map(written, files), "label": [f.parent.name for f in files]})
    rows.to_csv(path, index=False)
    return rows


def test_compare_holds_the_photos_and_watches_them(tmp_path, backbone):
    (own := tmp_path / "own/tables").mkdir(parents=True)
    write_table(own / "new.csv", own / "../new", 6, lambda p: f"../new/{p.parent.name}/{p.name}")
    write_table(own / "old.csv", own.parent / "old", 6)
    write_table(own / "test.csv", own / "t", 3, lambda p: f"{p.parent.name}\\{p.name}")
    given = ["--target", "new.csv", "--source", "old.csv", "--test", "test.csv"]
    StudyFolder(own).run("transferlab", "compare", *given, "--backbone", backbone, "--out", "s")
    study = StudyFolder(shutil.move(own / "s", tmp_path / "moved"))
    shutil.rmtree(own.parent)
    assert study.jobs_run_by("snakemake") == []
    printed = study.run("transferlab", "predict", ".", "data/test.csv", "--keep", "label")
    found = pd.read_csv(io.StringIO(printed))
    assert found.prediction.tolist() == found.label.tolist()

    photo(0).save(study.path / "data/test.csv.images/red/0.png")
    assert "test.csv.images has changed" in study.run(
        "transferlab", "predict", ".", ".", fails=True
    )
    assert study.jobs_run_by("snakemake") == ["own/summarise/own"]
    photo(1).save(next(study.path.glob("data/target.csv.images/**/0.png")))
    assert "own/features/embed.eyes.1" in study.jobs_run_by("snakemake")


def test_a_domains_study_embeds_photos_and_text_and_watches_the_photos(tmp_path, backbone):
    create_study_folder(top := tmp_path / "study")
    save_text_model(tmp_path / "ears")
    for name in ("new", "old"):
        table = top / f"data/{name}.csv"
        rows = write_table(table, top / "data" / name, 10, lambda p: p.relative_to(top / "data"))
        rows.assign(note=[f"a late card {name} {n} of mine" for n in rows.index]).to_csv(table)
    own = {"kind": "domains", "dataset": {"target": "data/new.csv", "sources": ["data/old.csv"]}}
    own |= {"backbone": str(backbone), "text_backbone": str(tmp_path / "ears"), "parts": 1}
    own |= {"labels": [4], "repeats": 2, "methods": {"pooled": {}, "words+pooled": {}}}
    YAML().dump({"format": 1, "studies": {"own": own}}, top / "params.yaml")
    study = StudyFolder(top)
    assert "own/features/target.text.1" in study.jobs_run_by("snakemake")
    scores = pd.DataFrame(study.rows("own")).astype({"value": float}).groupby("method").value.mean()
    assert abs(scores["pooled"] - scores["words+pooled"]) > 0.3
    photo(0).save(top / "data/old/red/0.png")
    assert "own/features/target.embedding.1" in study.jobs_run_by("snakemake")

    rows.assign(photo=[*rows.photo[1:], str(tmp_path / "far.png")]).to_csv(table, index=False)
    photo(1).save(tmp_path / "far.png")
    assert "row 21, column 'photo'" in study.run("transferlab", "run", fails=True)


def test_the_command_learns_a_class_tags_and_a_number_of_photos(tmp_path, backbone):
    rows, labels = labelled_photos(tmp_path / "photos", 48, 0), ["ripeness", "tags", "price"]
    for number, label in enumerate(labels):
        rows.loc[number::4, label] = None
    rows.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    given = ["--target", "rows.jsonl", *(f"--label={one}" for one in labels), "--out", "s"]
    here = StudyFolder(tmp_path)
    here.run("transferlab", "compare", *given, "--backbone", backbone)
    report = html.unescape((tmp_path / "s/reports/index.html").read_text())
    told = set(map(frozenset, re.findall(r"[Ll]earning '(\w+)' and '(\w+)' too", report)))
    assert told == set(map(frozenset, combinations(labels, 2)))
    found = pd.read_csv(io.StringIO(here.run("transferlab", "predict", "s", "photos")))
    both = found.merge(rows.dropna(), left_on="path", right_on="photo")
    assert len(found) == 48 and set(found.tags) == {"none", "blue", "green", "blue;green"}
    assert (both.ripeness_x == both.ripeness_y).mean() > 0.8
    assert both.price_x.corr(both.price_y) > 0.8
