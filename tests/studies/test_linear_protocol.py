"""A linear multi-task study from params.yaml to data frames: a sweep, a reference, predictions."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import transferlab
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.table import Table
from transferlab.datasets.targets.number import NumberTarget
from transferlab.errors import TransferlabError
from transferlab.evaluation.holdout import ShareOfEachDomain
from transferlab.pipeline.plan import make_plan
from transferlab.pipeline.run import run_study_folder
from transferlab.storage import read_json

DATASET = """
from dataclasses import replace

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.table import Table
from transferlab.datasets.targets.number import NumberTarget

TASK = "007"

def load(files):
    random = np.random.default_rng(0)
    features = random.normal(size=(120, 3))
    labels = features @ [1.0, 2, 3] + random.normal(size=120)
    table = Table.of(120, numbers=features)
    dataset = Dataset.of(table, [(NumberTarget("y"), labels)], domains=np.arange(120) % 4)
    return replace(dataset, domain_names=list("abcd"))
"""
STUDY = {
    "kind": "linear-multi-task",
    "dataset": "made-up",
    "budgets": [0.3333333, 0.5],
    "repeats": 2,
    "reference": "NA",
    "methods": {
        "target-only": {"alpha": [1]},
        "NA": {"use": "pooled", "alpha": {"sweep": [1000, 0.5]}},
    },
}


def write(folder, **changes):
    (folder / "datasets").mkdir(exist_ok=True)
    (folder / "datasets/made_up.py").write_text(DATASET)
    (folder / "params.yaml").write_text(json.dumps({"studies": {"study": STUDY | changes}}))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run_study_folder(path := write(tmp_path_factory.mktemp("linear")), cores=1)
    return path


def test_each_task_gives_its_share_but_keeps_two_rows_to_train_on_and_one_to_test():
    def split(sizes, share):
        tasks = np.repeat(np.arange(len(sizes)), sizes)
        labels = np.r_[np.ones(len(tasks) - 1), np.nan]
        table = Table.of(len(tasks), numbers=np.arange(len(tasks))[:, None])
        dataset = Dataset.of(table, [(NumberTarget("y"), labels)], tasks)
        dataset = replace(dataset, domain_names="abc"[: len(sizes)])
        (found,) = ShareOfEachDomain([share], 1).splits(dataset, 0)
        assert sorted([*found.train, *found.test]) == list(range(len(tasks) - 1))
        return np.bincount(tasks[found.train]).tolist()

    assert split([3, 10, 41], 0.1) == [2, 2, 4]
    assert split([3, 10, 41], 0.9) == [2, 9, 36]
    with pytest.raises(TransferlabError, match="task b has 2 rows"):
        split([3, 3], 0.5)


def test_the_scores_can_be_recomputed_from_the_predictions(folder):
    found = transferlab.results(folder, "study")
    assert list(found.scores) == list(pd.read_csv(folder / "reports/study/results.csv"))
    for method, scores in found.scores.groupby("method"):
        cases = found.predictions(method).groupby(["task", "budget", "repeat"])
        again = cases.apply(lambda c: np.mean((c.label - c.prediction) ** 2) / c.label.var(ddof=0))
        stored = scores.set_index(["task", "budget", "repeat"]).value
        pd.testing.assert_series_equal(again, stored, check_names=False, atol=1e-6)
    rows = found.predictions("NA")
    assert rows.group.equals(rows.row % 4)
    assert set(found.scores.method) == {"NA", "target-only"}


def test_the_report_shows_the_choice_and_measures_gains_against_the_reference(folder):
    summary = read_json(folder / "reports/study/summary.json")
    assert {(gain["method"], gain["baseline"]) for gain in summary["gains"]} == {
        ("target-only", "NA")
    }
    tables = {table["name"]: table for table in summary["tables"]}
    assert tables["sweeps"]["rows"][1] == ["NA", "007", "0.5", "alpha = 0.5 (2)"]
    curve = pd.read_csv(folder / "reports/study/tables/validation.csv")
    assert curve.validation[0] > curve.validation[1]
    page = (folder / "reports/README.md").read_text()
    assert "figures/validation.svg" in page
    assert "over target-only" not in page
    assert "transfer" not in page.partition("## Which method, and when")[0].lower()


def test_a_reference_must_be_a_method_and_changing_it_reruns_only_the_summary(tmp_path):
    before = make_plan(write(tmp_path)).jobs
    after = make_plan(write(tmp_path, reference=None)).jobs
    assert [job.stage for path, job in after.items() if path not in before] == ["summarise"]
    with pytest.raises(TransferlabError, match=r"study\.reference: unknown method 'pooled'"):
        make_plan(write(tmp_path, reference="pooled"))


def test_what_is_missing_or_damaged_is_named(folder, tmp_path):
    with pytest.raises(TransferlabError, match="has no results"):
        transferlab.results(tmp_path, "study")
    with pytest.raises(TransferlabError, match="did you mean 'study'"):
        transferlab.results(folder, "stud")
    found = transferlab.results(shutil.copytree(folder, tmp_path / "copy"), "study")
    with pytest.raises(TransferlabError, match="did you mean 'target-only'"):
        found.predictions("target")
    next(tmp_path.glob("copy/results/study/*/NA.*/predictions.*")).write_bytes(b"")
    with pytest.raises(TransferlabError, match="has been changed"):
        found.predictions("NA")
    shutil.rmtree(tmp_path / "copy/results")
    with pytest.raises(TransferlabError, match="dvc pull"):
        found.predictions("NA")


def test_a_folder_from_before_predictions_were_kept_opens_its_scores(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("results/study/*/*/job.json"):
        record = read_json(path)
        record["files"] = {n: sha for n, sha in record["files"].items() if "predictions" not in n}
        path.write_text(json.dumps(record))
    found = transferlab.results(tmp_path, "study")
    assert len(found.scores) == 8
    with pytest.raises(TransferlabError, match="a transferlab that kept none"):
        found.predictions("NA")
