import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import Runner
from tests.support.study_folder import ROOT
from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.image_sets import lake_runs, omniglot_background
from transferlab.errors import TransferlabError
from transferlab.evaluation.episodes import draw_episodes, published_trials
from transferlab.methods.fewshot.classifiers import hausdorff
from transferlab.methods.fewshot.encoders import prototypical
from transferlab.methods.fewshot.episode import Episodes
from transferlab.model.method import Method
from transferlab.pipeline.plan import make_plan
from transferlab.storage import read_arrays
from transferlab.studies.fewshot import draw
from transferlab.studies.fewshot.prepare import ReadImageSet
from transferlab.studies.fewshot.pretrain import Pretrain


def image_set(groups="abc", classes=4, each=6, seed=0):
    names = [f"{group}/{number}" for group in groups for number in range(classes)] * each
    return ImageSet.of(
        np.random.default_rng(seed).integers(0, 255, (len(names), 8, 8), np.uint8), names
    )


@settings(max_examples=30)
@given(st.integers(2, 4), st.integers(1, 3), st.integers(1, 3), st.booleans(), st.integers(0, 999))
def test_support_and_queries_never_overlap_and_answers_are_right(
    ways, shots, queries, within, seed
):
    images = image_set()
    drawn = draw_episodes(images, ways, shots, queries, 5, within, np.random.default_rng(seed))
    for support, asked, answers in zip(drawn.support, drawn.queries, drawn.answers, strict=True):
        assert len({*support.ravel(), *asked}) == ways * (shots + queries)
        classes = images.labels[support]
        assert (classes == classes[:, :1]).all()
        assert len(set(classes[:, 0])) == ways
        assert (classes[answers, 0] == images.labels[asked]).all()
        assert not within or len(set(images.class_groups[classes[:, 0]])) == 1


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
        draw_episodes(image_set(), ways, shots, 1, 1, within, np.random.default_rng(0))


def test_training_waits_for_the_episodes_and_reads_the_background_only():
    jobs = make_plan(ROOT).studies["omniglot"].jobs
    episodes = {job.path for job in jobs if job.stage == "episodes"}
    trainings = [job for job in jobs if job.stage == "pretrain"]
    assert trainings
    for job in trainings:
        assert set(job.after) == episodes
        assert "/data/omniglot-background." in job.inputs["data"]
        assert job.inputs.keys() <= {"data", "start"}


def test_held_out_groups_are_tested_on_and_never_trained_on(tmp_path):
    images = image_set()
    data = ReadImageSet(name="x", dataset=None, size=8)
    shared, run = {"data": data, "hold_out": ["b"]}, Runner(tmp_path, {data: None})
    images.write(run(data))
    drawn = run(
        draw.DrawEpisodes(
            name="t",
            task=draw.FewShotTask(images="x", ways=3),
            classes=draw.Classes(data, ["b"], held_out=True),
            apart_from=[("training", draw.Classes(data, ["b"]))],
            shots=[1],
            queries=1,
            episodes=20,
        )
    )
    encoder = Method("e", prototypical.__name__, prototypical.Options(steps=1, widths=[4]))
    trained = run(Pretrain(name="e", encoder=encoder, seed=0, **shared))
    tested = images.class_groups[images.labels[read_arrays(drawn / "1.npz")["queries"]]]
    assert set(tested.ravel()) == {"b"}
    assert {name[0] for name in read_arrays(trained / "training.npz")["classes"]} == {"a", "c"}


def test_an_evaluation_class_in_training_is_refused_by_name_or_by_pixels():
    draw.require_unseen(image_set("de", seed=1), image_set())
    with pytest.raises(TransferlabError, match="class c/0 is also in the pretraining"):
        draw.require_unseen(image_set("cd", seed=1), image_set())
    with pytest.raises(TransferlabError, match="class x/0 is also in the pretraining"):
        draw.require_unseen(image_set("xyz"), image_set())


def test_real_trials_are_unseen_and_give_the_published_hausdorff_score(real_files):
    draw.require_unseen(lake_runs.load(real_files, 16), omniglot_background.load(real_files, 16))
    runs = lake_runs.load(real_files, 105)
    trials = published_trials(runs, np.random.default_rng(0))
    support, queries = torch.from_numpy(trials.support[..., 0]), torch.from_numpy(trials.queries)
    episodes = Episodes(
        torch.from_numpy(runs.images).flatten(1), support, torch.arange(20), queries, 20
    )
    found = hausdorff.classify(episodes, hausdorff.Options()).argmax(dim=-1).numpy()
    assert (found == trials.answers).sum() == 245  # 61.25% of 400
