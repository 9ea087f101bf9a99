import io
import json
import lzma

import numpy as np
import pytest

from transferlab.errors import TransferlabError
from transferlab.evaluation.kept_predictions import PREDICTIONS_FILE, read_blocks
from transferlab.evaluation.scores import Scores
from transferlab.model.method import Method
from transferlab.options import MethodOptions

HEADER = {
    "method": "m",
    "task": "t",
    "budget": 5.0,
    "repeat": 0,
    "variant": "",
    "classes": ["no", "yes"],
    "columns": ["row", "label", "prediction"],
}


def format_1(path, number=1):
    """Written by hand, since users' folders hold this whatever the code becomes."""
    stream = io.BytesIO()
    np.save(stream, np.array(json.dumps({"format": number, "blocks": [HEADER]}).encode()))
    for column in ([3, 7], [0, 1], [1, 1]):
        np.save(stream, np.array(column, np.uint8))
    path.write_bytes(lzma.compress(stream.getvalue()))
    return path


def test_format_1_opens_and_a_later_one_is_refused(tmp_path):
    ((header, columns),) = read_blocks(format_1(tmp_path / "kept"), "m")
    assert (vars(header), np.array(columns).tolist()) == (HEADER, [[3, 7], [0, 1], [1, 1]])
    with pytest.raises(TransferlabError, match="a newer transferlab"):
        list(read_blocks(format_1(tmp_path / "kept", 2), "m"))


def test_repeats_of_the_same_test_rows_take_under_two_bits_a_prediction(tmp_path):
    random, scores = np.random.default_rng(0), Scores.of(Method("m", "", MethodOptions()))
    rows, labels = np.arange(4000), random.integers(2, size=4000)
    for repeat in range(20):
        found = labels ^ (random.random(4000) < 0.1)
        scores.keep("t", 1, repeat, rows, labels, found, ["no", "yes"])
    scores.without_predictions(tmp_path)
    assert (tmp_path / PREDICTIONS_FILE).stat().st_size < 20 * 4000 * 2 / 8
    *_, (_, columns) = read_blocks(tmp_path / PREDICTIONS_FILE, "m")
    np.testing.assert_array_equal(columns, [rows, labels, found])
