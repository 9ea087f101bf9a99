"""Format 1 of the saved model, written out by hand. It must open in every later release."""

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
    (folder / "model.json").write_text(json.dumps(about))
    return folder


def test_format_1_opens(tmp_path):
    rows = [
        {"text": "A refund!", "age": None, "via": "mail"},
        {"text": "hm", "age": 12, "via": "Chat"},
    ]
    answers = transferlab.load(save(tmp_path)).describe(rows)
    assert answers.prediction.tolist() == ["billing", "login"]
    np.testing.assert_allclose(answers.probability, 1 / (1 + np.exp([-1.5, -2.5])))
    assert answers.unsure.tolist() == [False, True]


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(TransferlabError, match="format 2, which needs a newer transferlab"):
        transferlab.load(save(tmp_path, 2))
