import json

import numpy as np
import pytest

from tests.support.faces import made_up_faces
from tests.support.jobs import Runner
from tests.test_docs import blocks
from transferlab.errors import ParameterError, TransferlabError
from transferlab.evaluation.kept_predictions import PREDICTIONS_FILE, read_blocks
from transferlab.pipeline.plan import make_plan
from transferlab.plug_ins import importable
from transferlab.report.summarise import Summarise
from transferlab.storage import read_json
from transferlab.studies.multitask.plan import MultiTaskStudy
from transferlab.validation import validate

TRAINING = {"steps": 3, "batch_size": 4, "precision": "float32"}
TASKS = {"tasks": ["landmarks", "gender"]}


def plan(top, methods, **training):
    study = {"kind": "multi-task", "dataset": "faces", "budgets": [1]}
    study |= {"methods": {"target-only": TASKS} | methods, "training": TRAINING | training}
    return validate(MultiTaskStudy, study, "studies.s").plan("s", top)


def runner(top, summary, test_seed=1, without=None):
    return Runner(top, {summary.data: made_up_faces(test_seed, without)})


def test_the_report_has_the_majority_class_and_predictions_give_the_scores(tmp_path):
    summary = plan(tmp_path, {"both": TASKS})
    run = runner(tmp_path, summary)
    report = run(Summarise(name="s", summary=summary, writer="transferlab.report.multitask"))
    tables = {
        table["name"]: {row[0]: row[1] for row in table["rows"]}
        for table in read_json(report / "summary.json")["tables"]
        if table["name"] in ("gender_accuracy", "nme")
    }
    assert tables["gender_accuracy"]["majority-class"].startswith("0.250")
    assert "majority-class" not in tables["nme"]
    said = "both trains one network on landmarks, gender, with the weighting fixed."
    assert said in read_json(report / "summary.json")["protocol"]
    scores = read_json(report / "metrics.json")["landmarks"]
    blocks = read_blocks(run(summary.evaluations[1]) / PREDICTIONS_FILE, "both")
    kept = {str(output): (truth, found) for _, (output, _, truth, found) in blocks}
    assert np.equal(*kept["gender"]).mean() == scores["gender_accuracy"]["1"]["both"]
    truth, found = (points.reshape(-1, 5, 2) for points in kept["landmarks"])
    eyes = np.linalg.norm(truth[:, 0] - truth[:, 1], axis=1, keepdims=True)
    error = (np.linalg.norm(found - truth, axis=2) / eyes).mean()
    assert error == pytest.approx(scores["nme"]["1"]["both"], rel=1e-4)


def test_each_target_is_scored_on_the_test_rows_that_have_its_label(tmp_path):
    three = {"tasks": ["landmarks", "gender", "smile"]}
    summary = plan(tmp_path, {"three": three}, learning_rate={"sweep": [0.001, 0.002]})
    without = {"landmarks": np.s_[::4], "gender": np.s_[1::2], "smile": np.s_[:8]}
    run = runner(tmp_path, summary, without=without)
    networks, majority = (run.result(job).rows for job in summary.evaluations[1:])
    tested = {"gender_accuracy": 4, "nme": 6, "failure_rate": 6}
    assert {row["metric"]: row["tested"] for row in networks} == tested
    assert [(row["metric"], row["tested"]) for row in majority] == [("gender_accuracy", 4)]


def test_a_sweep_is_chosen_without_the_test_rows_and_its_choice_is_tested(tmp_path):
    def scores(folder, weight, rate, test_seed=1):
        summary = plan(tmp_path, {"both": TASKS | {"weights": {"gender": weight}}}, **rate)
        return runner(tmp_path / folder, summary, test_seed).result(summary.evaluations[1])

    sweeps = {"sweep": [0.1, 1]}, {"learning_rate": {"sweep": [3, 0.001]}}
    swept, changed = scores("a", *sweeps), scores("b", *sweeps, test_seed=2)
    assert swept.choices == changed.choices
    assert swept.rows != changed.rows
    (choice,) = swept.choices
    assert (choice["metric"], len(choice["settings"])) == ("nme", 4)
    values = choice["settings"][choice["chosen"]]
    assert values["training.learning_rate"] == "0.001"
    plain = scores("c", float(values["weights.gender"]), {"learning_rate": 0.001})
    assert plain.rows == swept.rows


@pytest.mark.parametrize(
    ("methods", "training", "message"),
    [
        ({"m": {"tasks": {"sweep": [["pose"], ["smile"]]}}}, {}, r"m\.tasks: validation cannot"),
        ({"m": {"weights": {"age": {"sweep": [1, 2]}}}}, {}, r"m\.weights: unknown task"),
        ({"gradnorm": {}}, {}, r"methods\.gradnorm: unknown method"),
        ({"m": {"weighting": "gradnorm"}}, {}, r"m\.weighting: unknown weighting"),
        ({"majority-class": {}}, {}, "the name is taken"),
        ({}, {"steps": {"sweep": [5, 0]}}, r"studies\.s\.training\.steps: .* training.steps = 0"),
        ({}, {"steps": 0}, r"studies\.s\.training\.steps: input should be greater"),
        (
            {"m": {"early_stopping": {"sweep": [True, False]}}},
            {"steps": {"sweep": list(range(1, 41))}},
            "with the training's, its sweep has 80 settings",
        ),
    ],
)
def test_planning_refuses(tmp_path, methods, training, message):
    with pytest.raises(ParameterError, match=message):
        plan(tmp_path, methods, **training)


def test_a_method_s_name_promises_only_what_is_run(tmp_path):
    summary = plan(tmp_path, {"tcdcn": {}, "uncertainty": TASKS, "mine": TASKS})
    run = {job.method.name: job.method.options for job in summary.evaluations}
    weightings = [run[name].weighting for name in ("tcdcn", "uncertainty", "mine")]
    assert weightings == ["fixed", "uncertainty", "fixed"]
    (tmp_path / "methods").mkdir()
    (tmp_path / "methods/mine.py").touch()
    with pytest.raises(ParameterError, match=r"methods/mine\.py needs a `class Weighting"):
        plan(tmp_path, {"mine": TASKS})


def test_a_tie_in_accuracy_is_broken_by_the_loss_and_not_by_the_order(tmp_path):
    for rates in ([1e-9, 0.003], [0.003, 1e-9]):
        summary = plan(tmp_path, {"m": {"tasks": ["smile"]}}, learning_rate={"sweep": rates})
        job = runner(tmp_path / str(rates[0]), summary).result(summary.evaluations[1])
        (choice,) = job.choices
        assert (len(set(choice["scores"])), rates[choice["chosen"]]) == (1, 0.003)


def test_the_manual_s_weighting_trains_and_an_edit_changes_only_its_keys(tmp_path):
    (tmp_path / "methods").mkdir()
    code = next(block for block in blocks("extending.md", "python") if "LossWeighting" in block)
    (file := tmp_path / "methods/log_losses.py").write_text(code)
    methods = {"fixed": TASKS, "log-losses": TASKS}

    def scores(folder):
        summary = plan(tmp_path, methods)
        with importable(tmp_path):
            run = runner(tmp_path / folder, summary)
            return [run.result(job).rows[-1]["value"] for job in summary.evaluations[1:3]]

    study = {"kind": "multi-task", "dataset": "scenes", "methods": {"target-only": {}}}
    study["methods"] |= {"fixed": {}, "log-losses": {}}
    (tmp_path / "params.yaml").write_text(json.dumps({"studies": {"s": study}}))
    before = make_plan(tmp_path).jobs
    assert np.isfinite(scores("a")).all()
    file.write_text(code.replace(".backward()", ""))
    changed = {job.name for path, job in make_plan(tmp_path).jobs.items() if path not in before}
    assert changed == {"log-losses.seed0", "s"}
    with pytest.raises(TransferlabError, match="set no gradient"):
        scores("b")


def test_a_share_of_landmarks_beside_all_attributes_uses_no_other_landmark(tmp_path):
    methods = {"target-only": TASKS, "few": TASKS, "all": TASKS | {"auxiliary_labels": "all"}}
    study = {"kind": "multi-task", "dataset": "faces", "budgets": [0.3], "methods": methods}
    summary = validate(MultiTaskStudy, study | {"training": TRAINING}, "s").plan("s", tmp_path)
    few, every = summary.evaluations[1:3]
    (split,) = every.splitter.splits(made_up_faces(), 0)
    assert split.train.tolist() == next(few.splitter.splits(made_up_faces(), 0)).train.tolist()
    assert sorted([*split.train, *split.auxiliary]) == list(range(8, 48))
    whole, no_landmarks, no_gender = (
        runner(tmp_path / name, summary, without={name: split.auxiliary}).result(every).rows
        for name in ("nothing", "landmarks", "gender")
    )
    assert whole == no_landmarks != no_gender
    assert [row["metric"] for row in whole] == ["nme", "failure_rate"]
