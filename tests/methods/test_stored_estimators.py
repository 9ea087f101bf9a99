"""A stored estimator comes back whole, and its file cannot have other code called."""

import io
import json
import zipfile

import numpy as np
import pytest
import skops.io
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from tests.support.problems import saved_and_opened, target_of
from transferlab import TrAdaBoostClassifier
from transferlab.methods.wrapped import WrappedEstimator
from transferlab.parts import CannotBeSaved, File

ESTIMATORS = [
    GradientBoostingClassifier(n_estimators=2),
    HistGradientBoostingClassifier(max_iter=2),
    LGBMClassifier(n_estimators=2, verbose=-1),
    CalibratedClassifierCV(cv=2),
    GaussianProcessClassifier(),
    MLPClassifier(4, tol=1),
    StackingClassifier([("linear", LogisticRegression())], cv=2),
    GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="accuracy", cv=StratifiedKFold(2)),
    make_pipeline(SelectKBest(k=2), LogisticRegression()),
    TrAdaBoostClassifier(),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: type(one).__name__)
def test_an_estimator_of_three_classes_comes_back(estimator):
    rows, labels = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 3
    extra = {"is_target": rows[:, 0] > 0} if isinstance(estimator, TrAdaBoostClassifier) else {}
    model = WrappedEstimator(estimator.fit(rows, labels, **extra), target_of(labels))
    np.testing.assert_array_equal(saved_and_opened(model).scores(rows), model.scores(rows))


def load_a_call_of(name, *arguments):
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(arguments))) as archive:
        given = json.loads(archive.read("schema.json"))
    module, _, member = name.rpartition(".")
    call = {"__loader__": "ConstructorFromReduceNode", "__module__": module, "__class__": member}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("schema.json", json.dumps(given | call | {"__id__": 1, "content": given}))
    WrappedEstimator.from_state({"model": File("estimator.skops", content.getvalue())})


def test_a_file_cannot_have_a_function_called(tmp_path):
    with pytest.raises(CannotBeSaved, match="get_data_home"):
        load_a_call_of("sklearn.datasets._base.get_data_home", str(tmp_path / "made"))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "name",
    [
        "lightgbm.basic._TempFile",
        "lightgbm.basic.Path",
        "sklearn.metrics.pairwise.Parallel",
        "sklearn.metrics.pairwise.effective_n_jobs",
        "sklearn.pipeline.make_pipeline",
        "transferlab.methods.wrapped.as_predictor",
        "transferlab.methods.problem.Declined",
    ],
)
def test_only_estimators_and_their_state_are_trusted(name):
    with pytest.raises(CannotBeSaved, match=name):
        load_a_call_of(name)
