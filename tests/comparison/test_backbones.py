"""Several backbones: their ranking, and that choosing among them flatters no score."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.datasets import dataset_of
from tests.support.pictures import colour, noise, paint, stand_in_backbones
from transferlab.comparison.cross_validation import Selection
from transferlab.comparison.ranking import RankBackbones, RankedFeatureJobs
from transferlab.datasets.reading import ReadDataset
from transferlab.errors import TransferlabError
from transferlab.evaluation.logme import logme_of_labels
from transferlab.evaluation.splitters import KFold
from transferlab.features.blocks import Encode
from transferlab.jobs import run_in_memory

LINEAR = {"target-only": {}}


def test_the_telling_backbone_leads_and_is_the_one_in_the_model(tmp_path, monkeypatch):
    given = stand_in_backbones(tmp_path, monkeypatch, blind=noise, seeing=colour)
    photos = paint(tmp_path / "photos", {"red": 6, "blue": 6})
    unseen = paint(tmp_path / "unseen", {"blue": 1, "red": 1})
    for role in ({"target": photos, "methods": LINEAR}, {"source": photos, "unlabelled": unseen}):
        result = transferlab.compare(**role, backbone=given, progress=False)
        found = result.to_dict()["backbones"]
        first, second = found["ranking"]
        assert [first["name"], second["name"]] == [str(path) for path in given[::-1]]
        assert first["logme"] > second["logme"]
        assert first["cross_validated_score"] == 1 > second["cross_validated_score"]
        assert found["cross_validation_agrees"]
        assert result.findings.summary[-1] == "The first is used, and cross-validation agrees."
        assert result.model.reader.image_backbone.name == first["name"]
        assert list(result.model.predict(unseen)) == ["blue", "red"]
    alone = transferlab.compare(photos, backbone=[given[1]] * 2, methods=LINEAR, progress=False)
    assert alone.findings.backbones is None


def test_the_best_of_many_useless_backbones_is_not_reported_as_useful(tmp_path, monkeypatch):
    useless = {f"noise{seed}": partial(noise, seed=seed, width=3) for seed in range(40)}
    given = stand_in_backbones(tmp_path, monkeypatch, **useless)
    texts = [f"this is message number {n} of the ones that came" for n in range(30)]
    rows = pd.DataFrame({"text": texts, "label": ["a", "b"] * 15})
    methods = {"target-only": {"use": "embedding+target-only"}}
    findings = transferlab.compare(rows, backbone=given, methods=methods, progress=False).findings
    flattered = findings.backbones.ranking[0].cross_validated_score
    assert flattered > 0.65
    assert findings.score < flattered - 0.05


def test_each_fold_chooses_by_its_own_training_rows():
    random, splitter = np.random.default_rng(0), KFold(4, 1, 100)
    embeddings, dataset = random.normal(size=(6, 20, 3)), dataset_of(random.normal(size=20))
    data = ReadDataset(name="data", loader=None)
    given = [SimpleNamespace(vectors=lambda _, found=found: found) for found in embeddings]
    settings = {"selection": Selection(data), "splitter": splitter, "seeds": [0], "metric": None}
    ranking = RankBackbones(name="rank", embeddings=given, **settings)
    jobs = RankedFeatureJobs(Encode(name="encode", data=data, vectors=ranking), ranking=ranking)
    features, chosen = jobs.read(run_in_memory(jobs, {data: dataset})), []
    for fold in splitter.splits(dataset, 0):
        known = dataset.labels[fold.train], dataset.target
        chosen.append(np.argmax([logme_of_labels(one[fold.train], *known) for one in embeddings]))
        np.testing.assert_array_equal(
            features.of_split(fold).blocks.vectors, embeddings[chosen[-1]]
        )
    assert len(set(chosen)) > 1


@pytest.mark.parametrize(
    ("backbone", "message"),
    [(["none", "other"], "cannot be ranked with others"), (3, "by its name or its folder")],
)
def test_a_bad_list_of_backbones_is_refused(backbone, message):
    rows = {"text": [f"this is message number {n} of mine" for n in range(12)], "label": [1, 2] * 6}
    with pytest.raises(TransferlabError, match=message):
        transferlab.compare(rows, backbone=backbone)
