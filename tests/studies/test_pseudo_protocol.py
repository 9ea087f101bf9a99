from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support.jobs import Runner
from transferlab.errors import TransferlabError
from transferlab.storage import write_arrays
from transferlab.studies.array_file import read_rows, write_rows
from transferlab.studies.pseudo.plan import PseudoTaskStudy
from transferlab.studies.pseudo.protocol import SplitRule, split_images
from transferlab.studies.weights import read_tensors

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
    return summary, Runner(top, {summary.data: top})


def generated(top, images, kind):
    summary, run = planned(top, images, {"pseudo-tasks": {"generator": kind}})
    return read_tensors(run(summary.evaluations[-1].values) / "values.safetensors")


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
        assert '"value": 1.0' in (run(job) / "scores.json").read_text()
    if network == "small":
        drawn = run(summary) / "figures"
        assert {"filter-bank", "stages", "first-layer"} <= {path.stem for path in drawn.iterdir()}
