from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support.jobs import Runner
from transferlab.errors import TransferlabError
from transferlab.evaluation.kept_predictions import PREDICTIONS_FILE, read_blocks
from transferlab.methods.checkpoints import read_tensors
from transferlab.methods.multitask.pseudo.classifier import network_input
from transferlab.parts import read_value
from transferlab.report.summarise import Summarise
from transferlab.storage import write_arrays
from transferlab.studies.array_file import read_rows, write_rows
from transferlab.studies.pseudo.plan import PseudoTaskStudy
from transferlab.studies.pseudo.protocol import SplitRule, held_out_places, split_images

DATA = {"labels": np.r_[np.arange(16) % 2, -1, -1], "class_names": np.array(["a", "b"])}
DATA["groups"] = np.arange(18)
SPLIT = SplitRule(budget=3, seed=0, validate=False, reserve=5, test_images=3, unlabelled=9)
STUDY = {"kind": "pseudo-tasks", "dataset": "large-digits", "budgets": [3], "reserve": 5}
STUDY |= {"test_images": 3, "unlabelled": 9}
STUDY["generator"] = {"templates": 4, "cells": 2, "components": 3}


def test_the_test_set_is_fixed_and_nothing_else_touches_it():
    test = set(split_images(DATA, SPLIT).test)
    assert len(test) == 6
    for change in ({}, {"seed": 1}, {"budget": 5}, {"validate": True}):
        split = split_images(DATA, replace(SPLIT, **change))
        assert not test & {*split.labelled, *split.unlabelled}
        assert not set(split.test) & {*split.labelled, *split.unlabelled}
        assert test & set(split.test) == (set() if change.get("validate") else test)
    with pytest.raises(TransferlabError, match="class a has 8 images"):
        split_images(DATA, replace(SPLIT, reserve=8))


def planned(top, images, methods, **training):
    """A study's summary job, and what runs its jobs on these images."""
    top.mkdir()
    write_rows(top / "images.npy", len(images), images)
    write_arrays(top / "labels.npz", **DATA)
    study = STUDY | {
        "methods": {"target-only": {}} | methods,
        "training": {"flips": True} | training,
    }
    summary = PseudoTaskStudy(**study).plan("s", top)
    run = Runner(top)
    run.folders[summary.data] = top
    return summary, run


def generated(top, images, kind):
    summary, run = planned(top, images, {"pseudo-tasks": {"generator": kind}})
    return read_tensors(run(summary.evaluations[-1].setups[0].values) / "values.safetensors")


@pytest.mark.parametrize("kind", ["gabor", "patches"])
def test_templates_scaling_and_pca_see_only_labelled_images(tmp_path, kind):
    images = np.random.default_rng(0).integers(0, 255, (18, 140, 140), np.uint8)
    before = generated(tmp_path / "before", images, kind)
    np.testing.assert_array_equal(
        list(read_rows(tmp_path / "before/images.npy", [5, 2])), images[[5, 2]]
    )
    others = np.delete(np.arange(18), split_images(DATA, SPLIT).labelled)
    images[others] = images[others].swapaxes(1, 2)
    after = generated(tmp_path / "after", images, kind)
    assert torch.equal(before["templates"], after["templates"])
    assert torch.equal(before["labelled"], after["labelled"])
    assert not torch.equal(before["test"], after["test"])


@pytest.mark.parametrize("network", ["small", "paper"])
def test_every_method_tells_stripes_apart(tmp_path, network):
    random = np.random.default_rng(0)
    stripes = np.tile(np.arange(140) // 6 % 2 * 150, (140, 1))
    images = [
        (stripes.T if label else stripes) + random.integers(0, 100, (140, 140))
        for label in DATA["labels"]
    ]
    methods = {"pseudo-tasks": {"weight": 0.1}}  # here they are mostly noise
    if network == "small":
        methods |= {"pseudo-tasks-unlabelled": {"weight": 0.1}, "pseudo-linear": {}}
    training = {"network": network, "steps": 60, "batch_size": 6, "learning_rate": 1e-3}
    summary, run = planned(tmp_path / "s", np.array(images, np.uint8), methods, **training)
    for job in summary.evaluations:
        assert run.result(job).rows[0]["value"] == 1
    if network == "small":
        drawn = (
            run(Summarise(name="s", summary=summary, writer="transferlab.report.pseudo"))
            / "figures"
        )
        assert {"filter-bank", "stages", "first-layer"} <= {path.stem for path in drawn.iterdir()}


def test_a_sweep_is_chosen_on_labelled_images_and_predictions_give_the_score(tmp_path):
    images = np.random.default_rng(0).integers(0, 255, (18, 140, 140), np.uint8)
    split = split_images(DATA, SPLIT)
    methods = {"pseudo-linear": {"generator": "patches", "cost": {"sweep": [0.1, 10]}}}

    def results(folder):
        steps = {"sweep": [1, 2]}
        summary, run = planned(tmp_path / folder, images, methods, steps=steps, batch_size=2)
        return {job.method.name: run(job) for job in summary.evaluations}

    before = results("before")
    images[split.test] = 0
    for method, after in results("after").items():
        found = read_value(before[method], {})
        assert found.choices == read_value(after, {}).choices
        key = "cost" if method == "pseudo-linear" else "training.steps"
        assert [list(each) for each in found.choices[0]["settings"]] == [[key]] * 2
        ((_, (rows, labels, guesses)),) = read_blocks(before[method] / PREDICTIONS_FILE, method)
        assert rows.tolist() == split.test.tolist()
        assert (labels == guesses).mean() == pytest.approx(found.rows[0]["value"], abs=1e-6)


def test_a_sweep_holds_out_a_fifth_of_each_class_and_needs_two_images(tmp_path):
    labels = np.repeat([0, 1], [15, 2])
    assert np.bincount(labels[held_out_places(labels)]).tolist() == [3, 1]
    study = STUDY | {"budgets": [1], "methods": {"target-only": {}}}
    with pytest.raises(TransferlabError, match="needs 2 images a class"):
        PseudoTaskStudy(**study, training={"steps": {"sweep": [1, 2]}}).plan("s", tmp_path)


def test_local_contrast_evens_out_brightness_and_contrast():
    texture = torch.tensor(np.random.default_rng(0).integers(0, 120, (1, 70, 70)))
    faint, strong = (network_input(image.byte(), True) for image in (texture, 2 * texture + 15))
    assert (faint - strong).std() < 0.15 * strong.std()
