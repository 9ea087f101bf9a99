import numpy as np
import pytest
import torch

from transferlab.errors import TransferlabError
from transferlab.storage import write_arrays
from transferlab.studies.array_file import read_rows, write_rows
from transferlab.studies.context import Context
from transferlab.studies.pseudo import evaluate, filter, generate, summary
from transferlab.studies.pseudo.protocol import split_images
from transferlab.studies.weights import read_tensors

DATA = {"labels": np.r_[np.arange(16) % 2, -1, -1], "class_names": np.array(["a", "b"])}
DATA["groups"] = np.arange(18)
SPLIT = {"budget": 3, "seed": 0, "validate": False, "reserve": 5, "test_images": 3, "unlabelled": 9}
GENERATOR = {
    "templates": 4,
    "cells": 2,
    "components": 3,
    "whitening": 0.5,
    "flips": True,
    "seed": 0,
}


def test_the_test_set_is_fixed_and_nothing_else_touches_it():
    test = set(split_images(DATA, SPLIT).test)
    assert len(test) == 6
    for change in ({}, {"seed": 1}, {"budget": 5}, {"validate": True}):
        split = split_images(DATA, SPLIT | change)
        assert not test & {*split.labelled, *split.unlabelled}
        assert not set(split.test) & {*split.labelled, *split.unlabelled}
        assert test & set(split.test) == (set() if change.get("validate") else test)
    with pytest.raises(TransferlabError, match="class a has 8 images"):
        split_images(DATA, SPLIT | {"reserve": 8})


def run(module, folder, parameters, **inputs):
    folder.mkdir()
    module.run(Context(parameters, inputs, {}, folder, folder))
    return folder


def generated(top, images, kind):
    top.mkdir()
    write_rows(top / "images.npy", len(images), images)
    write_arrays(top / "labels.npz", **DATA)
    maps = run(filter, top / "gabor", {}, data=top)
    settings = GENERATOR | {"kind": kind, "split": SPLIT}
    return read_tensors(
        run(generate, top / "values", settings, data=top, gabor=maps) / "values.safetensors"
    )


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
    random, data = np.random.default_rng(0), tmp_path / "data"
    stripes = np.tile(np.arange(140) // 6 % 2 * 150, (140, 1))
    images = [
        (stripes.T if label else stripes) + random.integers(0, 100, (140, 140))
        for label in DATA["labels"]
    ]
    generated(data, np.array(images, np.uint8), "gabor")
    methods, scores = (
        ["target-only", "pseudo-tasks", "pseudo-tasks-unlabelled", "pseudo-linear"],
        {},
    )
    training = {
        "network": network,
        "flips": True,
        "steps": 60,
        "batch_size": 6,
        "learning_rate": 1e-3,
    }
    for name in methods if network == "small" else methods[:2]:
        module = f"transferlab.methods.multitask.pseudo.{name.replace('-', '_')}"
        method = {"name": name, "module": module, "options": {}}
        method |= {"transductive": False, "uses_source": name != "target-only"}
        if name.startswith("pseudo-tasks"):  # here they are mostly noise
            method["options"] = {"weight": 0.1}
        parameters = {
            "task": "t",
            "method": method,
            "seed": 0,
            "split": SPLIT,
            "training": training,
        }
        inputs = {"data": data} | ({} if name == "target-only" else {"values": data / "values"})
        scores[f"scores/{name}.3.seed0"] = run(evaluate, tmp_path / name, parameters, **inputs)
        assert '"value": 1.0' in (tmp_path / name / "scores.json").read_text()
    if network == "small":
        parameters = SPLIT | {"study": "s", "task": "t", "dataset": "d", "validation": False}
        parameters |= {"methods": methods, "margin": 0.01, "budgets": [3], "seeds": [0]}
        parameters |= {"generator": GENERATOR, "training": training}
        drawn = run(summary, tmp_path / "summary", parameters, data=data, **scores) / "figures"
        assert {"filter-bank", "stages", "first-layer"} <= {path.stem for path in drawn.iterdir()}
