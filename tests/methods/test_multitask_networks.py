"""Networks that are built from a data set's targets, and what is saved of trained networks."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.datasets.test_loaders import packaged
from tests.support.faces import made_up_faces
from transferlab.datasets.annotated import scenes
from transferlab.datasets.targets.mask import MaskTarget
from transferlab.datasets.targets.number import NumberTarget
from transferlab.errors import TransferlabError
from transferlab.methods.multitask import shared_trunk
from transferlab.methods.multitask.options import (
    ClassifierTraining,
    NetworkOptions,
    RegulariserOptions,
    TrunkTraining,
)
from transferlab.methods.multitask.pseudo.classifier import (
    ImageClassifier,
    ImageProblem,
    train_classifier,
)
from transferlab.model.opening import class_of
from transferlab.parts import STRUCTURE, pack, unpack


def reopened(predictor):
    files = pack(predictor)
    return unpack(json.loads(files[STRUCTURE]), files, class_of)


def problem_of(dataset, steps=5):
    """The first 8 rows are left to test on."""
    rows = np.arange(8, len(dataset))
    training = TrunkTraining(steps=steps, batch_size=8, learning_rate=0.01, precision="float32")
    return shared_trunk.MultiTaskProblem(dataset, rows[4:], rows[:4], training, 0)


def fitted(dataset, steps=5, **options):
    options = NetworkOptions(**{"tasks": [target.name for target in dataset.targets]} | options)
    return shared_trunk.fit(problem_of(dataset, steps), options)[0]


@pytest.fixture(params=["faces", "scenes"])
def dataset(request, tmp_path, monkeypatch):
    if request.param == "faces":
        return made_up_faces()
    monkeypatch.setattr(scenes, "SCENES", {"training": 40, "test": 8})
    return scenes.load(packaged(scenes, tmp_path))


@pytest.mark.parametrize("shared", [True, False])
def test_saved_networks_give_the_scores_of_the_trained_ones(dataset, shared, monkeypatch):
    trained, train = [], shared_trunk.train_tasks
    monkeypatch.setattr(
        shared_trunk, "train_tasks", lambda *given: (trained.append(given[0]), train(*given))
    )
    predictor, table = fitted(dataset, shared=shared), dataset.table.rows(slice(8))
    expected = {}
    for network in trained:
        expected |= predictor.design.predict(network, table, "cpu")
    assert len(expected) == len(dataset.targets)
    state, again = torch.get_rng_state(), reopened(predictor)
    np.testing.assert_equal(again.task_scores(table), expected)
    main = dataset.target
    np.testing.assert_equal(again.predict(table), main.decode(expected[main.name]))
    assert torch.equal(state, torch.get_rng_state())


def test_a_row_that_lacks_a_label_teaches_nothing_about_it(dataset):
    def scores(labelled):
        columns = list(dataset.label_columns)
        columns[-1] = np.full_like(columns[-1], dataset.targets[-1].missing)
        columns[-1][labelled] = dataset.label_columns[-1][labelled]
        predictor = fitted(replace(dataset, label_columns=columns))
        return predictor.scores(dataset.table.rows(slice(8)))

    others = [target.name for target in dataset.targets[:-1]]
    alone = fitted(dataset, tasks=others).scores(dataset.table.rows(slice(8)))
    np.testing.assert_allclose(scores(slice(0)), alone, atol=1e-3)
    assert 1e-3 < np.abs(scores(slice(None, None, 2)) - alone).max() < np.inf


def test_the_network_follows_the_targets_whatever_their_names():
    faces = made_up_faces()
    targets = [replace(faces.target, name="dots"), NumberTarget("size")]
    dataset = replace(faces, targets=targets, label_columns=[faces.labels, np.full(48, 3.0)])
    found = fitted(dataset, 60, weights={"size": 1}).task_scores(faces.table.rows(slice(8)))
    assert found["dots"].shape == (8, 10)
    np.testing.assert_allclose(found["size"], np.full((8, 1), 3), atol=1)
    with pytest.raises(TransferlabError, match="suits these targets together: points, masks"):
        fitted(replace(dataset, targets=[targets[0], MaskTarget("outline")]))


@pytest.mark.parametrize("readout", ["kernel", "linear"])
def test_a_saved_image_classifier_gives_the_same_scores(readout):
    labels, random = np.arange(12) % 2, np.random.default_rng(0)
    stripes = np.tile(np.arange(70) // 3 % 2 * 150, (70, 1))
    pixels = np.array([stripes, stripes.T])[labels] + random.integers(0, 100, (12, 70, 70))
    images = torch.tensor(pixels).byte()
    training = ClassifierTraining(steps=40, batch_size=6, learning_rate=1e-3, readout=readout)
    problem = ImageProblem(
        images[:6], torch.tensor(labels[:6]), 2, torch.zeros(1, 6, 3), training, 0
    )
    model = train_classifier(problem, RegulariserOptions(weight=0.1))
    again = ImageClassifier(reopened(model.trunk), reopened(model.readout))
    np.testing.assert_array_equal(again.scores(images), model.scores(images))
    assert again.scores(images).argmax(dim=1).tolist() == labels.tolist()
