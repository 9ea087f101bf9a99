"""The two kinds of multi-task study, from params.yaml to their part of the report."""

import io
import json

import numpy as np
import pandas as pd
from scipy.io import savemat

import transferlab
from tests.studies.test_multitask_tables import QUICK, mixed_rows
from tests.support.study_folder import StudyFolder
from transferlab.pipeline.scaffold import create_study_folder

SCHOOLS = """\
studies:
  schools:
    kind: linear-multi-task
    dataset: school
    budgets: [0.2, 0.5]
    methods: {target-only: {}, mean-regularised: {}}
"""
SCENES = """\
studies:
  scenes:
    kind: multi-task
    dataset: scenes
    budgets: [0.05]
    training: {steps: 400, batch_size: 16, learning_rate: 0.01}
    methods: {target-only: {}, boxes: {tasks: [classification, location]}}
"""


def summary_of(path, parameters):
    create_study_folder(path)
    (path / "params.yaml").write_text(parameters)
    StudyFolder(path).run("snakemake")
    (summary,) = path.glob("reports/*/summary.json")
    return json.loads(summary.read_text())


def test_schools_that_are_alike_gain_from_sharing(tmp_path):
    random, (features, labels) = np.random.default_rng(0), np.empty((2, 1, 12), object)
    for school in range(12):
        features[0, school] = random.normal(size=(40, 10))
        labels[0, school] = features[0, school].sum(axis=1, keepdims=True)
        labels[0, school] += random.normal(size=(40, 1))
    (tmp_path / "data").mkdir()
    savemat(tmp_path / "data/school.mat", {"X": features, "Y": labels})
    summary = summary_of(tmp_path, SCHOOLS)
    assert summary["headlines"][0]["helps"]["brief"] == ["in both cases", "helps"]
    tables = {table["name"]: table["rows"] for table in summary["tables"]}
    assert len(tables["task-verdicts"]) == 2 * 12
    share, _, helps, hurts, *others = tables["task-counts"][0]
    assert (share, hurts, sum(map(int, [helps, *others]))) == ("0.2", "0", 12)
    assert int(helps) > 6


def test_each_metric_is_reported_for_the_methods_that_learn_its_task(tmp_path):
    summary = summary_of(tmp_path, SCENES)
    methods = {table["name"]: [row[0] for row in table["rows"]] for table in summary["tables"]}
    assert methods["box_ap50"] == methods["box_iou"] == ["target-only", "boxes"]
    assert methods["mask_ap50"] == ["target-only"]
    assert [gain["verdict"]["outcome"] for gain in summary["gains"]] == ["inconclusive"]
    assert "predictions" in [figure["name"] for figure in summary["figures"]]


def test_a_table_s_models_predict_stay_out_of_git_and_are_refused_once_stale(tmp_path):
    create_study_folder(tmp_path)
    rows = mixed_rows(90).drop(columns="tags")
    rows.to_csv(tmp_path / "data/rows.csv", index=False)
    study = {"kind": "multi-task", "folds": 2, "training": QUICK}
    study["dataset"] = {"target": "data/rows.csv", "labels": ["error", "price/m2"]}
    (tmp_path / "params.yaml").write_text(json.dumps({"studies": {"s": study}}))
    (folder := StudyFolder(tmp_path)).run("transferlab", "run", "--cores", "1")
    predict = "transferlab", "predict", "reports/s/models/fixed", "data/rows.csv"
    found = pd.read_csv(io.StringIO(folder.run(*predict)))
    assert (found.error == rows.error).mean() > 0.9
    kept = transferlab.results(tmp_path, "s").predictions("fixed")
    assert kept.groupby("task").row.nunique().to_dict() == {"error": 90, "price/m2": 90}
    assert "models/fixed" in folder.run("transferlab", "predict", ".", "data/rows.csv", fails=True)
    folder.run("transferlab", "export")
    folder.run("git", "init", "-q")
    taken = folder.run("git", "add", "--all", "--dry-run")
    assert "reports/s/results.csv" in taken and "models" not in taken
    rows[1:].to_csv(tmp_path / "data/rows.csv", index=False)
    assert "data/rows.csv has changed" in folder.run(*predict, fails=True)
