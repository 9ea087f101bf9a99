import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import Runner
from tests.support.study_folder import ROOT
from transferlab.datasets.class_examples import ClassSubset, class_groups
from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.image_sets import lake_runs, omniglot_background
from transferlab.datasets.reading import ReadDataset
from transferlab.errors import TransferlabError
from transferlab.evaluation.episodes import DrawEpisodes, EpisodeSplitter, require_unseen
from transferlab.methods.fewshot import pretraining
from transferlab.methods.fewshot.classifiers import hausdorff
from transferlab.methods.fewshot.encoders import prototypical
from transferlab.methods.fewshot.episode import Episodes
from transferlab.model.method import Method
from transferlab.pipeline.plan import make_plan
from transferlab.studies.fewshot.pretrain import Pretrain


def image_set(groups="abc", classes=4, each=6, seed=0):
    names = [f"{group}/{number}" for group in groups for number in range(classes)] * each
    return ImageSet.of(
        np.random.default_rng(seed).integers(0, 255, (len(names), 8, 8), np.uint8), names
    )


@settings(max_examples=30)
@given(st.integers(2, 4), st.integers(1, 3), st.integers(1, 3), st.booleans(), st.integers(0, 999))
def test_support_and_queries_never_overlap_and_labels_are_right(ways, shots, queries, within, seed):
    images = image_set()
    splitter = EpisodeSplitter("t", ways, [shots], queries, 5, within)
    drawn = splitter.draw(images, shots, np.random.default_rng(seed))
    labels = drawn.test_labels(images).reshape(5, -1)
    for support, tested, ways_of in zip(drawn.support, drawn.queries, labels, strict=True):
        assert len({*support.ravel(), *tested}) == ways * (shots + queries)
        classes = images.labels[support]
        assert (classes == classes[:, :1]).all()
        assert len(set(classes[:, 0])) == ways
        assert (classes[ways_of, 0] == images.labels[tested]).all()
        assert not within or len(set(class_groups(images)[classes[:, 0]])) == 1


def test_every_seed_gets_the_same_episodes_and_each_is_a_unit():
    splitter = EpisodeSplitter("t", 3, [1, 2], 2, 5)
    first, other = (list(splitter.splits(image_set(), seed)) for seed in (0, 7))
    assert [(split.budget, split.repeat) for split in other] == [(1, 7), (2, 7)]
    np.testing.assert_array_equal(first[1].test, other[1].test)
    fewer = first[1].first(2)
    np.testing.assert_array_equal(fewer.support, first[1].support[:2])
    assert fewer.units.tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize(
    ("ways", "shots", "within", "message"),
    [
        (2, 6, False, "class a/0 has 6 images; an episode of 6 shots and 1 queries needs 7"),
        (13, 1, False, "13 ways are asked for, but there are 12 classes: a/0, a/1"),
        (5, 1, True, "the largest group has 4 classes"),
    ],
)
def test_impossible_episodes_are_refused(ways, shots, within, message):
    with pytest.raises(TransferlabError, match=message):
        EpisodeSplitter("t", ways, [shots], 1, 1, within).splits(image_set(), 0)


def test_training_waits_for_the_episodes_and_reads_the_background_only():
    jobs = make_plan(ROOT).studies["omniglot"].jobs
    episodes = {job.path for job in jobs if job.stage == "episodes"}
    trainings = [job for job in jobs if job.stage == "pretrain"]
    assert trainings
    for job in trainings:
        assert set(job.after) == episodes
        assert "/data/omniglot-background." in job.inputs["classes.data"]
        assert job.inputs.keys() <= {"classes.data", "start"}


def test_held_out_groups_are_tested_on_and_never_trained_on(tmp_path, monkeypatch):
    images, data = image_set(), ReadDataset(name="x", loader=None)
    run, training = Runner(tmp_path, {data: images}), ClassSubset(data, ["b"])
    job = DrawEpisodes(
        name="t",
        splitter=EpisodeSplitter("t", 3, [1], 1, 20),
        classes=ClassSubset(data, ["b"], is_held_out=True),
        apart_from=[("training", training)],
    )
    (drawn,) = run.result(job)
    groups = class_groups(images)[images.labels]
    assert set(groups[np.r_[drawn.train, drawn.test]]) == {"b"}
    given, batches = [], pretraining.ClassBatches
    monkeypatch.setattr(pretraining, "ClassBatches", lambda *a: given.extend(a) or batches(*a))
    encoder = Method("e", prototypical.__name__, prototypical.Options(steps=1, widths=[4]))
    run(Pretrain(name="e", encoder=encoder, seed=0, classes=training))
    np.testing.assert_array_equal(given[0], images.table.pixels.values[groups != "b"])
    np.testing.assert_array_equal(given[2][given[1]], groups[groups != "b"])


def test_an_evaluation_class_in_training_is_refused_by_name_or_by_pixels():
    require_unseen(image_set("de", seed=1), image_set(), "training")
    with pytest.raises(TransferlabError, match=r"class c/0 is also in training$"):
        require_unseen(image_set("cd", seed=1), image_set(), "training")
    with pytest.raises(TransferlabError, match="class x/0 is also in training: they have images"):
        require_unseen(image_set("xyz"), image_set(), "training")


def test_real_trials_are_unseen_and_give_the_published_hausdorff_score(real_files):
    require_unseen(lake_runs.load(real_files, 16), omniglot_background.load(real_files, 16), "")
    runs = lake_runs.load(real_files, 105)
    (trials,) = EpisodeSplitter("lake-runs", None, [1], 1, 1).splits(runs, 0)
    support, queries = torch.from_numpy(trials.support[..., 0]), torch.from_numpy(trials.queries)
    pixels = torch.from_numpy(runs.table.pixels.values).flatten(1)
    episodes = Episodes(pixels, support, torch.arange(20), queries, 20)
    found = hausdorff.classify(episodes, hausdorff.Options()).argmax(dim=-1).numpy()
    assert (found.ravel() == trials.test_labels(runs)).sum() == 245  # 61.25% of 400
