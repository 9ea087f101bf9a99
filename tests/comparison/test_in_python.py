"""`transferlab.compare`, from data frames to a saved model."""

import json
import logging

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.problems import COLUMN, TEAMS, tickets
from tests.support.study_folder import StudyFolder
from transferlab import progress
from transferlab.errors import TransferlabError

LINEAR = {"target-only": {}}


def circle(count, seed, radius=0.8):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.uniform(-1, 1, (count, 3)), columns=["x", "y", "noise"])
    return rows.assign(side=np.where(np.hypot(rows.x, rows.y) < radius, "in", "out"))


@pytest.fixture(scope="module")
def result():
    return transferlab.compare(
        circle(60, 0), circle(800, 1, 0.77), label="side", test=circle(500, 2)
    )


def test_a_circle_is_learnt_from_the_source_and_the_model_is_saved(result, tmp_path):
    findings, unseen = result.findings, circle(500, 2)
    assert result.verdict == "helps"
    assert all(name.endswith(("trees", "kernel")) for name in findings.blend)
    assert "corrected-kernel" in findings.blend
    accuracy = np.mean(result.model.predict(unseen) == unseen.side)
    assert accuracy == pytest.approx(findings.test.score)
    assert accuracy > 0.92 > 0.6 > findings.trivial_score
    assert findings.score_interval[0] < findings.score < findings.score_interval[1] <= 1
    result.model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(
        transferlab.load(tmp_path / "model").describe(unseen, probabilities=True),
        result.model.describe(unseen, probabilities=True),
    )


def test_rows_are_answered_alike_in_blocks_of_any_size(result, monkeypatch):
    unseen = circle(50, 3)
    unseen.loc[20, "x"] = 100
    whole = result.model.describe(unseen)
    assert whole.unsure[20]
    monkeypatch.setattr("transferlab.model.blend.ROWS_AT_ONCE", 7)
    pd.testing.assert_frame_equal(result.model.describe(unseen), whole)


def test_the_result_has_its_tables_and_shows_them(result):
    assert result.methods.weight.sum() == pytest.approx(1)
    assert result.methods.method[0].endswith(("trees", "kernel"))
    assert result.predictions.label.tolist() == circle(60, 0).side.tolist()
    assert "pooled-trees" in repr(result)
    assert "<table" in result._repr_html_()


def test_saving_replaces_a_model_and_nothing_else(result, tmp_path):
    result.model.save(tmp_path)
    transferlab.compare(circle(30, 0), label="side", methods=LINEAR).model.save(tmp_path)
    assert transferlab.load(tmp_path).method == "target-only"
    assert not list(tmp_path.glob("*trees*"))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(TransferlabError, match="holds more than a saved model"):
        result.model.save(tmp_path)


def test_the_command_gives_the_same_answer_and_python_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    circle(40, 0).to_csv("new.csv", index=False)
    circle(300, 1).to_csv("old.csv", index=False)
    ours = transferlab.compare("new.csv", "old.csv", label="side", metric="F1", seed=3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "old.csv"]
    options = "--target new.csv --source old.csv --label side --metric f1 --seed 3 --cores 1"
    StudyFolder(tmp_path).run("transferlab", "compare", *options.split(), "--out", "out")
    assert json.loads((tmp_path / "out/reports/own/verdict.json").read_text()) == ours.to_dict()
    np.testing.assert_array_equal(
        transferlab.load("out").predict_proba("old.csv"), ours.model.predict_proba("old.csv")
    )
    tables = json.loads((tmp_path / "out/reports/own/summary.json").read_text())["tables"]
    assert next(table for table in tables if table["name"] == "columns")["rows"][2][0] == "noise"


def test_long_work_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    for wanted in (True, False):
        transferlab.compare(circle(30, 0), label="side", methods=LINEAR, progress=wanted)
        assert ("splits" in capsys.readouterr().err) == wanted


def test_every_input_row_has_an_answer_and_a_dictionary_of_lists_is_a_table(result):
    rows = {
        "id": ["a", None, "c"],
        "x": [0, None, 0.99],
        "y": [0, None, 0.99],
        "noise": [0, None, 0],
    }
    assert result.model.predict(rows).tolist() == ["in", None, "out"]
    assert result.model.predict({"x": 0, "y": 0, "noise": 0}).tolist() == ["in"]
    answers = result.model.describe(rows, keep="id", probabilities=True)
    assert list(answers)[:2] == ["id", "prediction"]
    assert answers.id.tolist() == ["a", "", "c"]
    np.testing.assert_allclose(answers.iloc[[0, 2], -2:].sum(axis=1), 1)


@pytest.mark.parametrize("kind", [bool, int, float, "Int64", str])
def test_classes_come_back_as_the_data_frame_has_them(kind, tmp_path):
    rows = circle(60, 0).assign(side=lambda rows: (rows.x > 0).astype(kind))
    transferlab.compare(rows, label="side", methods=LINEAR).model.save(tmp_path)
    assert np.mean(transferlab.load(tmp_path).predict(rows) == rows.side) > 0.9


def test_what_unlabelled_rows_add_is_not_called_transfer():
    rows = circle(300, 0).assign(side=lambda rows: rows.side.where(rows.index < 30))
    result = transferlab.compare(rows, label="side")
    assert "target-only-self-training" in result.methods.method.tolist()
    assert (result.verdict, result.findings.compared) == ("inconclusive", None)


def line(count, seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(count, 20))).add_prefix("x")
    return rows.assign(y=rows.sum(axis=1) + random.normal(size=count))


@pytest.mark.parametrize(("unit", "level"), [(1, 0), (1e-3, 0), (1e9, 0), (1, 1e4)])
def test_neither_the_sources_unit_nor_the_labels_level_hides_its_help(unit, level):
    target, source, test = line(30, 0), line(400, 1), line(300, 2)
    source["y"] *= unit
    target, source, test = (rows.assign(y=rows.y + level) for rows in (target, source, test))
    methods = {"corrected-source": {}, "pooled": {}}
    findings = transferlab.compare(target, source, test=test, methods=methods).findings
    assert findings.verdict == "helps"
    assert findings.test.score < 1.25


def test_an_added_baseline_or_test_of_the_source_that_cannot_be_fitted_declines():
    neighbours = {"use": "sklearn.neighbors.KNeighborsRegressor", "n_neighbors": 50}
    methods = {"near": {"use": "pooled", "learner": neighbours}}
    result = transferlab.compare(line(30, 0), line(40, 1), methods=methods)
    notes = result.methods.set_index("method").note
    assert all("declined" in notes[n] for n in ("target-only-kneighborsregressor", "source-only"))
    assert (result.findings.source_is_telling, result.model.method) == (False, "target-only")


def test_held_out_predictions_have_the_frames_own_index():
    rows = line(30, 0).set_axis(range(100, 130))
    rows.loc[104] = np.nan
    found = transferlab.compare(rows, methods=LINEAR).predictions
    pd.testing.assert_series_equal(found.label, rows.y.dropna(), check_names=False)


def test_a_count_is_never_predicted_below_zero_nor_is_its_range():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"hours": random.uniform(0, 10, 60)})
    rows["visits"] = (3 * rows.hours + random.normal(size=60)).clip(0).round()
    source = rows[:20].assign(
        hours=rows.hours[:20] + 0.1, visits=rows.visits[:20].replace(rows.visits[0], -1)
    )
    result = transferlab.compare(rows, source, label="visits")
    assert result.predictions.prediction.min() >= 0
    answers = result.model.describe({"hours": [-20, 0, 5]})
    assert answers.prediction[0] == answers.low[0] == answers.low[1] == 0
    assert answers.low[2] < 15 < answers.high[2]


def test_when_nothing_beats_the_majority_that_comes_first():
    rows = circle(80, 0).assign(
        side=np.random.default_rng(5).permutation(["in"] * 50 + ["out"] * 30)
    )
    findings = transferlab.compare(rows, label="side").findings
    assert not findings.beats_trivial
    assert findings.summary[0].startswith("No model clearly beats always answering 'in'")
    assert findings.trivial_score == 50 / 80


def test_a_rare_class_is_predicted_by_default():
    def rows(count, seed):
        random = np.random.default_rng(seed)
        x = random.normal(size=count)
        return pd.DataFrame(
            {"x": x, "label": np.where(x + 2 * random.normal(size=count) > 3, "y", "n")}
        )

    result, unseen = transferlab.compare(rows(200, 0)), rows(2000, 1)
    assert result.findings.metric == "balanced_accuracy"
    assert np.mean(result.model.predict(unseen)[unseen.label == "y"] == "y") > 0.5


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("stands_out", [True, False])
def test_a_tiny_class_is_predicted_or_said_not_to_be(count, stands_out):
    rows = circle(80, 0).assign(side=lambda rows: np.where(rows.x > 0, "left", "right"))
    rows.loc[: count - 1, "side"] = "odd"
    rows.loc[: count - 1, "noise"] += 9 * stands_out
    result = transferlab.compare(rows, label="side")
    is_told = "cannot predict 'odd'" in " ".join(result.findings.notices)
    assert is_told != ("odd" in result.model.predict(rows[:count]))


@pytest.mark.parametrize(
    ("metric", "message"), [("acuracy", "did you mean"), ("rmse", "are classes")]
)
def test_a_metric_that_will_not_do_is_named(metric, message):
    with pytest.raises(TransferlabError, match=message):
        transferlab.compare(circle(30, 0), label="side", metric=metric)


WRAPPER = """\
import numpy as np
from dataclasses import replace
from transferlab.methods.instance import target_only
from transferlab.options import MethodOptions

class Options(MethodOptions):
    uses_source = property(lambda self: False)

class Exponential:
    def __init__(self, model):
        self.model = model

    def predict(self, features):
        return np.exp(self.model.predict(features))

def fit(problem, options):
    logarithms = replace(problem, labels=np.log(problem.labels))
    return Exponential(target_only.fit(logarithms, target_only.Options()))
"""


def test_a_plug_in_that_cannot_be_saved_is_compared_and_said_to_be_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "methods").mkdir()
    (tmp_path / "methods/logarithmic.py").write_text(WRAPPER)
    x = np.random.default_rng(0).uniform(0, 5, 50)
    result = transferlab.compare({"x": x, "y": np.exp(x)}, methods={"logarithmic": {}})
    assert result.methods.method.tolist() == ["logarithmic", "target-only"]
    assert result.findings.recommended == "target-only"
    assert "logarithmic is compared but cannot be recommended" in result.findings.notices[-1]


def test_without_the_backbone_text_is_counted_and_that_is_said(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with caplog.at_level(logging.WARNING):
        result = transferlab.compare(tickets(30, 0), tickets(300, 1), label="team")
    assert "Going on with counts" in caplog.text
    assert "could not be fetched" in result.findings.notices[-1]
    assert result.verdict == "helps"
    assert result.model.predict(list(tickets(3, 2)[COLUMN])).tolist() == TEAMS
    assert result.model.describe(
        [" ".join(f"{w}ish" for w in tickets(1, 2)[COLUMN][0].split())]
    ).unsure[0]
