import pytest
from ruamel.yaml import YAML

from tests.support.study_folder import ROOT
from transferlab.report.main_scores import write_main_scores
from transferlab.storage import read_json, write_json

MEANS = """case,mean
a 10 pooled,0.01
a 2 pooled,0.1
a 2 partial,0.05
a 2 target-only,0.4
b 2 pooled,0.3
b 2 target-only,0.2
"""


@pytest.mark.parametrize(
    ("metric", "line"),
    [
        ("error", "s (2 tasks, labels 2): error pooled 0.200, target-only 0.300"),
        ("accuracy", "s (2 tasks, labels 2): accuracy target-only 0.300"),
        ("rmse", "s (a, labels 2): rmse partial 0.050, target-only 0.400"),
    ],
)
def test_a_study_s_line_has_its_best_method_and_its_baseline(tmp_path, metric, line):
    summary = {"study": "s", "metric": metric, "budget_name": "labels", "gains": []}
    write_json(tmp_path / "s/summary.json", summary)
    (tmp_path / "s/means.csv").write_text(MEANS)
    write_main_scores(tmp_path, ["s"])
    assert read_json(tmp_path / "main-scores.json") == {"main scores": line}


@pytest.mark.parametrize("folder", [".", "examples/demo"])
def test_they_are_the_first_metric_that_dvc_meets(folder):
    first, *_ = YAML(typ="safe").load(ROOT / folder / "dvc.yaml")["stages"].values()
    assert list(first["metrics"][0]) == ["reports/main-scores.json"]
