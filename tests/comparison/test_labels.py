"""Tags, several labels and related labels in `compare`."""

import json

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.datasets import planned
from transferlab.datasets.targets.tags import TagsTarget
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError
from transferlab.evaluation.loop import evaluate

TAGS = np.array(["billing", "tech", "urgent"])


def rows(count, seed=0, columns=4):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, columns))
    found = pd.DataFrame(x, columns=[f"x{n}" for n in range(columns)])
    return found.assign(
        tags=["; ".join(TAGS[row]) or "none" for row in x[:, :3] > 0.3],
        side=np.where(x[:, 0] + x[:, 3] > 0, "left", "right"),
        cost=100 + 10 * x[:, 1] + random.normal(size=count),
    )


def shared_cause(count, labelled, seed=0):
    """Many columns, so that few labels cannot find the direction that both labels follow."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 40))
    cause = x @ np.random.default_rng(1).normal(size=40) / 6
    found = pd.DataFrame(x, columns=[f"x{n}" for n in range(40)])
    y, stars = (cause + 0.3 * random.normal(size=count) for _ in range(2))
    return found.assign(y=np.where(np.arange(count) < labelled, y, np.nan), stars=5 - stars)


def compare(*tables, **options):
    return transferlab.compare(*tables, progress=False, **options)


def test_each_tag_has_a_probability_and_is_written_as_it_was_given(tmp_path):
    new = rows(300, 1)
    result = compare(rows(120), label="tags", ignore=["side", "cost"], test=new)
    assert (result.findings.task, result.findings.metric) == ("tags", "micro_f1")
    assert result.findings.test.score > 0.85 > 0.6 > result.findings.test.trivial_score
    result.model.save(tmp_path / "model")
    model = transferlab.load(tmp_path / "model")
    assert list(model.classes_) == list(TAGS)
    clear = {"x0": [2, -2], "x1": [-2, -2], "x2": [2, -2], "x3": [0, 0]}
    assert model.predict(clear).tolist() == ["billing; urgent", "none"]
    assert (model.predict_proba(clear) > 0.5).tolist() == [[True, False, True], [False] * 3]


def test_a_tag_that_is_given_though_unlikely_is_unsure():
    target = TagsTarget("tags", ["billing", "tech"], thresholds=0.2)
    found = target.is_unsure(np.array([[0.3, 0.0], [0.9, 0.55], [0.9, 0.1], [0.1, 0.1]]))
    assert found.tolist() == [True, True, False, False]


@pytest.fixture(scope="module")
def several():
    given = rows(100)
    given.loc[:19, "side"], given.loc[15:39, "cost"], given.loc[90:, "tags"] = None, None, None
    test = rows(200, 1).drop(columns="tags")
    return compare(given, label=["side", "tags", "cost"], metric="mae", test=test)


def test_each_of_several_labels_has_its_own_rows_metric_and_verdict(several):
    found = json.loads(json.dumps(several.to_dict()))["labels"]
    assert {name: (one["labelled_rows"], one["metric"]) for name, one in found.items()} == {
        "side": (80, "accuracy"),
        "tags": (90, "micro_f1"),
        "cost": (75, "mae"),
    }
    assert found["cost"]["related"]["labels"] == ["side", "tags"]
    assert found["side"]["test"]["score"] > 0.9 and found["cost"]["test"]["score"] < 1.5
    assert found["tags"]["test"] is None
    assert "No test row has a label in 'tags'." in several.findings.notices


def test_several_labels_are_predicted_as_a_data_frame(several, tmp_path):
    several.model.save(tmp_path / "model")
    model, new = transferlab.load(tmp_path / "model"), rows(50, 2).set_axis(range(100, 150))
    found = model.predict(new[["x0", "x1", "x2", "x3"]])
    assert list(found) == ["side", "tags", "cost"]
    assert (found.side == new.side).mean() > 0.85 and (found.cost - new.cost).abs().max() < 8
    pd.testing.assert_frame_equal(found, several.model.describe(new)[list(found)])
    assert {name: one.shape for name, one in model.predict_proba(new).items()} == {
        "side": (50, 2),
        "tags": (50, 3),
    }


@pytest.mark.parametrize("where", ["in the target", "in a source"])
def test_a_plentiful_related_label_helps_and_is_not_needed_to_predict(where):
    given, new = shared_cause(600, 30), shared_cause(300, 300, 2).drop(columns="stars")
    alone = compare(given[:30].drop(columns="stars"), label="y", test=new).findings
    if where == "in the target":
        found = compare(given, label="y", related="stars", test=new).findings
    else:
        tables = given[:30].drop(columns="stars"), given[30:].drop(columns="y")
        found = compare(*tables, label="y", source_label="stars", test=new).findings
        assert found.source_is_used and found.sources[0].verdict == "helps"
    assert (found.verdict, found.related.verdict, found.related.rows) == ("helps", "helps", 570)
    assert found.test.score < 0.6 * alone.test.score


def test_a_related_label_of_noise_does_not_help():
    given = shared_cause(400, 60).assign(stars=np.random.default_rng(5).normal(size=400))
    assert compare(given, label="y", related="stars").verdict != "helps"


@pytest.mark.parametrize("others", [0, 200])
def test_a_related_copy_of_a_coin_toss_gives_nothing_away(others):
    given = shared_cause(60 + others, 60).drop(columns="y")
    given["stars"] = np.random.default_rng(3).choice(["heads", "tails"], len(given))
    found = compare(given.assign(y=given.stars[:60]), label="y", related="stars").findings
    assert found.score < 0.7 and found.verdict != "helps"
    assert any("'stars' is a copy of 'y'" in notice for notice in found.notices)


@pytest.mark.parametrize("count", [40, 200])
def test_the_related_labels_of_held_out_rows_are_hidden(count):
    methods = {"stacked": {}}
    summary, run = planned(shared_cause(count, 40), [], methods, label="y", related=["stars"])
    job = summary.evaluations[-1]
    context = run(job.features)
    dataset = job.dataset(context)
    folds = list(job.splitter.splits(dataset, 0))[:2]

    def scores():
        found = evaluate(job.estimator(context), dataset, folds)
        return [fold.prediction.scores["y"].tolist() for fold in found]

    before = scores()
    dataset.label_columns[1][folds[0].test] += 100
    after = scores()
    assert before[0] == after[0]
    assert (before[1] != after[1]) == (count == 40)  # with enough other rows, only those train it


def test_a_related_label_needs_some_of_the_wanted_ones():
    given = shared_cause(50, 50)
    with pytest.raises(TransferlabError, match="needs a --target"):
        compare(None, given, unlabelled=given, label="y", related="stars")


@pytest.mark.parametrize("mark", ["|", ", "])
def test_a_test_file_may_part_its_tags_by_another_mark(mark):
    given, test = (rows(80, seed).drop(columns=["side", "cost"]) for seed in (0, 1))
    scores = [
        compare(given, label="tags", test=one, methods={"target-only": {}}).findings.test.score
        for one in (test, test.assign(tags=test.tags.str.replace("; ", mark)))
    ]
    assert scores[0] == scores[1]


def test_a_source_with_other_tags_is_a_related_task():
    given, old = (rows(count, count).drop(columns=["side", "cost"]) for count in (60, 300))
    old["tags"] = old.tags.replace({tag: f"old {tag}" for tag in TAGS}, regex=True)
    result = compare(given, old, label="tags")
    assert list(result.model.classes_) == list(TAGS)
    assert (result.verdict, result.findings.related.rows) == ("helps", 300)


def test_a_value_that_only_rows_with_a_related_label_have_is_unsure():
    given, old = rows(30)[["x1", "cost"]].assign(plan="basic"), rows(200, 1)[["x1", "cost"]]
    old["plan"] = ["basic", "pro"] * 100
    old["fee"] = old.pop("cost") + 20 * (old.plan == "pro")
    model = compare(given, old, label="cost", source_label="fee").model
    assert model.describe({"x1": [0, 0], "plan": ["basic", "pro"]}).unsure.tolist() == [False, True]


def test_a_column_that_is_filled_in_for_one_tag_is_left_out():
    given = rows(150).drop(columns=["side"])
    given["cost"] = given.cost.where(given.tags.str.contains("billing"))
    columns = read_tables(given, label="tags")[0].columns
    assert [one.column for one in columns.left_out] == ["cost"]
