from dataclasses import replace

import pytest
from ruamel.yaml import YAML

from tests.support.scores import results_of
from tests.support.study_folder import ROOT
from transferlab.pipeline.plan import Plan
from transferlab.pipeline.versioning import declare_to_git_and_dvc
from transferlab.report.headline import headline
from transferlab.report.main_scores import write_main_scores
from transferlab.storage import read_json


@pytest.mark.parametrize(
    ("metric", "line"),
    [
        ("error", "s (2 tasks, labels 1): error pooled 0.100, target-only 0.200"),
        ("accuracy", "s (2 tasks, labels 1): accuracy twin 0.300, target-only 0.200"),
        ("rmse", "s (a, labels 1): rmse pooled 0.100, target-only 0.200"),
    ],
)
def test_a_study_s_line_has_its_best_method_and_its_baseline(tmp_path, metric, line):
    results = results_of("labels", "ab", noise=0, pooled=[0.1, 0.5], twin=[0.3, 0.0])
    results = replace(results, scores=results.scores.assign(metric=metric), metric=metric)
    write_main_scores(tmp_path, [{"study": "s", "headlines": [headline(results)]}])
    assert read_json(tmp_path / "main-scores.json") == {"main scores": line}


def test_a_dvc_file_without_them_gets_them_first(tmp_path):
    stages = {"study": {"cmd": "mine"}, "report": {"cmd": "snakemake report", "outs": []}}
    YAML().dump({"stages": stages}, tmp_path / "dvc.yaml")
    declare_to_git_and_dvc(tmp_path, Plan({}))
    report, study = YAML(typ="safe").load(tmp_path / "dvc.yaml")["stages"].values()
    assert list(report["metrics"][0]) == ["reports/main-scores.json"]
    assert study == stages["study"]


@pytest.mark.parametrize("folder", [".", "examples/demo"])
def test_they_are_the_first_metric_that_dvc_meets(folder):
    first, *_ = YAML(typ="safe").load(ROOT / folder / "dvc.yaml")["stages"].values()
    assert list(first["metrics"][0]) == ["reports/main-scores.json"]
