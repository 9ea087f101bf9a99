"""Whole `domains` studies whose right verdicts are known."""

import json

import numpy as np
import pytest
from scipy import stats

import transferlab
from transferlab.pipeline.plan import make_plan
from transferlab.pipeline.publish import publish_study
from transferlab.pipeline.runner import run_job
from transferlab.storage import read_json

SHIFTED = """\
import numpy as np
from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.table import Table

TASKS = ("columns", "twin", "number", "words")

def load(files, task):
    random, is_target = np.random.default_rng(0), np.arange(703) >= 400
    numbers = random.normal(size=(703, 30))
    signal = numbers[:, :3].sum(axis=1) + random.normal(size=703)
    numbers += 0.4 * is_target[:, None]
    numbers[is_target, 3:] *= 4
    if task == "number":
        return DomainPair(Table.of(703, numbers=numbers), signal, is_target, numeric=True)
    texts = [" ".join(f"word{n}" for n in np.flatnonzero(row > 0.5)) for row in numbers]
    table = Table.of(703, texts) if task == "words" else Table.of(703, numbers=numbers)
    return DomainPair(table, signal > 0, is_target)
"""


def run(folder, plug_ins=(), **study):
    """Its results and its summary."""
    files = {"datasets/shifted.py": SHIFTED, **dict(plug_ins)}
    study = {"kind": "domains", "dataset": "shifted", "tasks": ["columns"], "labels": [0]} | study
    files["params.yaml"] = json.dumps({"device": "cpu", "studies": {"s": study}})
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    plan = make_plan(folder)
    for job in plan.jobs.values():
        run_job(job, plan.jobs, folder)
    publish_study(folder, plan, "s")
    return transferlab.results(folder, "s"), read_json(folder / "reports/s/summary.json")


def test_with_no_labels_gains_are_paired_by_row_whatever_the_seeds_and_the_tasks(tmp_path):
    found, one = run(tmp_path, methods={"centring": {}})
    ours, theirs = (found.predictions(method) for method in ("centring", "source-only"))
    errors = [1.0 * (rows.label != rows.prediction) for rows in (theirs, ours)]
    expected = list(stats.ttest_rel(*errors).confidence_interval())
    assert one["gains"][0]["verdict"]["interval"] == pytest.approx(expected, abs=1e-5)
    _, many = run(tmp_path, methods={"centring": {}}, seeds=[0, 1, 2], tasks=["columns", "twin"])
    assert many["gains"][0]["verdict"]["interval"] == pytest.approx(expected, abs=1e-5)
    bars = [summary["headlines"][0]["error_removed"]["interval"] for summary in (one, many)]
    assert bars[1] == pytest.approx(bars[0])


def test_with_no_labels_a_seed_has_one_score_which_is_the_whole_test_set_s(tmp_path):
    found, _ = run(tmp_path, methods={"source-only": {}}, seeds=[0, 1], tasks=["number"])
    rows = found.predictions("source-only").query("repeat == 0")
    whole = np.sqrt(np.mean((rows.label - rows.prediction) ** 2))
    assert (len(rows), found.scores.repeat.tolist()) == (303, [0, 1000])
    assert found.scores.value.tolist() == pytest.approx([whole] * 2)
