import json
import subprocess

import pytest

from tests.support.study_folder import ROOT, StudyFolder
from transferlab.pipeline.scaffold import create_study_folder


@pytest.mark.slow
def test_init_then_run_gives_a_report(tmp_path):
    outside = StudyFolder(tmp_path)
    outside.run("transferlab", "init", "my demo")
    folder = StudyFolder(tmp_path / "my demo")
    assert folder.run("dvc", "config", "core.analytics").strip() == "false"

    def shorten(studies):
        digits = studies["digits"]
        studies.clear()
        studies["digits"] = {**digits, "repeats": 5, "budgets": [0.004]}

    folder.edit(shorten)
    output = outside.run("transferlab", "run", "my demo")
    assert "tradaboost" in output
    assert output.rstrip().endswith(str(folder.path / "reports/index.html"))
    header = folder.scores()["digits"].splitlines()[0]
    assert header == "study,task,method,budget,repeat,transductive,metric,value"
    metrics = json.loads((folder.path / "reports/digits/metrics.json").read_text())
    errors = metrics["mnist-to-digits"]["error"]["0.004"]
    assert errors["tradaboost"] < errors["target-only"]
    (path,) = folder.path.glob("results/digits/tradaboost/*/job.json")
    record = json.loads(path.read_text())
    assert (record["seed"], record["device"]) == (0, "cpu")
    assert record["data"].keys() == {"mnist_5k.csv.gz", "digits.csv.gz"}
    assert record["seconds"] > 0
    assert record["peak_memory_mb"] > 20
    assert "scikit-learn" in record["versions"]
    assert folder.jobs_run_by("dvc", "repro") == []


def test_init_leaves_a_used_folder_alone(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "is not empty" in StudyFolder(tmp_path).run("transferlab", "init", ".", fails=True)
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_the_demo_and_the_root_have_the_settings_of_a_new_folder(tmp_path):
    create_study_folder(tmp_path)
    assert subprocess.run(["git", "-C", tmp_path, "status"], capture_output=True).returncode == 0
    for name in (".dvc/config", "profiles/default/config.yaml", "profiles/slurm/config.yaml"):
        texts = {(top / name).read_text() for top in (tmp_path, ROOT, ROOT / "examples/demo")}
        assert len(texts) == 1
