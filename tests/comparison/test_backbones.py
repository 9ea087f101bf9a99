"""Several backbones: their ranking, and that choosing among them flatters no score."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.pictures import colour, noise, paint, stand_in_backbones
from transferlab.comparison.folds import Folding
from transferlab.comparison.ranking import rank_backbones
from transferlab.comparison.trial import Fitter
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.evaluation.logme import logme_of_labels
from transferlab.features.blocks import FeatureBlocks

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
        assert result.model.inputs.backbone.name == first["name"]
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
    random, rows, folding = np.random.default_rng(0), np.arange(20), Folding(4, 1, 100)
    embeddings = list(random.normal(size=(6, 20, 3)))
    labels, table = random.normal(size=20), Table.of(20)
    examples = Examples(labels, rows >= 0, 0 * rows, rows, [], [], rows[:0], [])
    ranking = rank_backbones(embeddings, table, examples, folding, [0], None)
    overall = FeatureBlocks.of_kind(table, "backbone", embeddings[ranking.chosen])
    fitter, chosen = ranking.in_folds(Fitter(examples, overall)), []
    for fold in folding.deal(examples, 0):
        known = fold.labelled
        chosen.append(
            np.argmax([logme_of_labels(e[known], labels[known], None) for e in embeddings])
        )
        used = fitter.by_fold.get(fold.number, fitter).counts.vectors
        np.testing.assert_array_equal(used, embeddings[chosen[-1]])
    assert len(set(chosen)) > 1


@pytest.mark.parametrize(
    ("backbone", "message"),
    [(["none", "other"], "cannot be ranked with others"), (3, "by its name or its folder")],
)
def test_a_bad_list_of_backbones_is_refused(backbone, message):
    with pytest.raises(TransferlabError, match=message):
        transferlab.compare({"label": [1, 2]}, backbone=backbone)
