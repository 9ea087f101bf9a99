"""What `transferlab.compare` makes of its arguments."""

import pickle

import numpy as np
import pandas as pd
import pytest

import transferlab
from transferlab.errors import ParameterError, TransferlabError

NUMBERS = np.random.default_rng(0).normal(size=(40, 2))
FRAME = pd.DataFrame({0: NUMBERS[:, 0] > 0, 1: NUMBERS[:, 0], 2: NUMBERS[:, 1]})


def compare(target=FRAME, **arguments):
    return transferlab.compare(target, methods={"target-only": {}}, progress=False, **arguments)


def test_columns_may_be_called_by_numbers():
    model = compare(label=0, ignore=2).model
    answers = model.describe(pd.DataFrame({1: [-2, 2]}), keep=1)
    assert answers[["1", "prediction"]].to_numpy().tolist() == [["-2", False], ["2", True]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": FRAME[0]}, "by its name, not as a Series"),
        ({"label": 0, "group": [1, 2]}, "by its name, not as a list"),
        ({"label": 0, "task": "classify"}, "unknown task 'classify'"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(TransferlabError, match=message):
        compare(**arguments)


def test_test_rows_that_were_trained_on_are_counted():
    overlapping, apart = (compare(FRAME[:25], label=0, test=FRAME[n:]) for n in (20, 25))
    assert overlapping.findings.notices == [
        "5 test rows repeat training rows, which flatters the test score."
    ]
    assert not apart.findings.notices


def test_an_error_in_the_parameters_passes_between_processes():
    found = pickle.loads(pickle.dumps(ParameterError("compare.folds", "too few")))
    assert str(found) == "params.yaml: compare.folds: too few"
