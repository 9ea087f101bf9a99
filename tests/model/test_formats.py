"""Each format of the saved model, written out by hand. They must open in every later release."""

import hashlib
import json

import numpy as np
import pytest

import transferlab
from transferlab.errors import TransferlabError
from transferlab.storage import checksum


def save(folder, version=1):
    (folder / "vocabulary.json").write_text(
        '{"word_names": ["refund"], "level_names": ["via=chat"]}'
    )
    scaling = {
        "word_columns": [0],
        "word_weights": [2.0],
        "level_columns": [0],
        "ranges": [[6.0], [14.0]],
    }
    np.savez(folder / "scaling.npz", **scaling, means=[10.0], spreads=[2.0], factors=[1, 0.5, 0.5])
    weights = [[1.0, 0], [0, 2], [0, 4]]
    np.savez(folder / "weights.npz", coefficients=weights, intercepts=[0.5, 0], votes=[])
    about = {"format": version, "method": "pooled", "features": "table", "backbone": None}
    about["columns"] = {"text": ["Text"], "numbers": ["Age"], "categories": ["Via"], "left_out": []}
    about |= {"classes": ["billing", "login"], "sharpness": 1.0}
    about["files"] = {path.name: checksum(path) for path in folder.iterdir()}
    if version > 1:
        about["sha256"] = hashlib.sha256(json.dumps(about, sort_keys=True).encode()).hexdigest()
    (folder / "model.json").write_text(json.dumps(about))
    return folder


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_opens(tmp_path, version):
    rows = [
        {"text": "A refund!", "age": None, "via": "mail"},
        {"text": "hm", "age": 12, "via": "Chat"},
    ]
    answers = transferlab.load(save(tmp_path, version)).describe(rows)
    assert answers.prediction.tolist() == ["billing", "login"]
    np.testing.assert_allclose(answers.probability, 1 / (1 + np.exp([-1.5, -2.5])))
    assert answers.unsure.tolist() == [False, True]


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(TransferlabError, match="format 4, which needs a newer transferlab"):
        transferlab.load(save(tmp_path, 4))


def test_classes_that_were_swapped_by_hand_are_refused(tmp_path):
    path = save(tmp_path, 2) / "model.json"
    path.write_text(path.read_text().replace('"billing", "login"', '"login", "billing"'))
    with pytest.raises(TransferlabError, match=r"damaged \(model.json\)"):
        transferlab.load(tmp_path)
