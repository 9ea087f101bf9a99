import re
from dataclasses import replace

import numpy as np
import pytest

from tests.support.datasets import dataset_of
from transferlab.datasets.table import Table
from transferlab.errors import ParameterError
from transferlab.evaluation.recipes import Features, RecipeEstimator
from transferlab.evaluation.scores import ValidationCurve
from transferlab.evaluation.splitters import whole
from transferlab.features.blocks import FeatureBlocks
from transferlab.methods.problem import Declined
from transferlab.model.catalog import METHOD_PACKAGES, resolve_methods
from transferlab.model.lineup import Lineup
from transferlab.options import MethodOptions
from transferlab.pipeline.parameters import settings_of
from transferlab.validation import validate


def resolve(**entries):
    return resolve_methods(entries, METHOD_PACKAGES, MethodOptions, "methods", None, sweeps=True)


def sweep(*values):
    return {"sweep": list(values)}


def test_sweeps_at_any_depth_make_a_grid():
    entry = {"use": "weighted-pooled", "source_worth": sweep(1, 30)}
    entry["learner"] = sweep("linear", {"use": "trees", "leaves": sweep(4, 5)})
    (method,) = resolve(it=entry).values()
    learners = ["linear", {"use": "trees", "leaves": 4}, {"use": "trees", "leaves": 5}]
    found = [(setting.options.source_worth, setting.options.learner) for setting in method.sweep]
    assert found == [(worth, learner) for worth in (1, 30) for learner in learners]
    assert method.sweep[1].values == {"source_worth": "1", "learner": "{use: trees, leaves: 4}"}


def test_a_swept_learner_is_set_against_the_target_alone_with_the_same_choice():
    learner = {"use": "trees", "leaves": sweep(4, 5)}
    lineup = Lineup.of({"pooled": {"learner": learner}}, [], "", "methods", None)
    baseline = lineup.methods[lineup.baselines["pooled"]]
    assert [setting.options.learner["leaves"] for setting in baseline.sweep] == [4, 5]
    assert not baseline.options.uses_source


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"cost": sweep()}, "it.cost: a sweep is a list of at least one value"),
        ({"cost": {"sweep": 3}}, "it.cost: a sweep is a list of at least one value"),
        ({"cost": {"sweep": [3], "by": 2}}, "it.cost: a sweep is a list of at least one value"),
        ({"cost": sweep(1, 1)}, "it.cost: each value may appear only once"),
        ({"rounds": sweep(1, -1)}, "it.rounds: input should be greater than or equal to 1, got -1"),
        ({"learner": {"use": "trees", "leaves": sweep(4, 0)}}, "at learner.leaves = 0)"),
        ({"learner": {"use": "sklearn.svm.SVC", "C": sweep(1, -1)}}, "at learner.C = -1)"),
        ({"use": sweep("pooled", "coral")}, "it.use: a sweep is of one method"),
        ({"sweep": [1, 2]}, "it: this cannot be swept"),
        ({"source_worth": sweep(0, 5)}, "it: its sweep changes whether it uses the source"),
        (
            dict.fromkeys(["cost", "rounds", "smoothing"], sweep(*range(1, 1001))),
            "it: its sweep has 1,000,000,000 settings; at most 64",
        ),
    ],
)
def test_a_sweep_that_cannot_be_chosen_is_refused_with_its_path(entry, message):
    with pytest.raises(ParameterError, match=re.escape(message)):
        resolve(it={"use": "self-training"} | entry)


@pytest.mark.parametrize("key", ["repeats", "seeds", "margin", "dataset"])
def test_a_key_of_the_study_cannot_be_swept(key):
    entry = {"kind": "domains", "dataset": "digits", "methods": {}, key: sweep(1, 2)}
    with pytest.raises(ParameterError, match=rf"study\.{key}\S*: this cannot be swept"):
        validate(settings_of("domains"), entry, "study")


def test_the_earliest_best_setting_is_chosen_whichever_way_the_metric_runs():
    scores = [np.nan, 0.2, 0.9, 0.2, 0.9]
    assert ValidationCurve("error", "folds", scores).best == 1
    assert ValidationCurve("accuracy", "folds", scores).best == 2
    assert ValidationCurve("error", "folds", [np.nan]).best is None


def test_a_smooth_loss_breaks_ties_and_nothing_else():
    scores, losses = [0.2, 0.9, 0.2, 0.9, 0.2], [np.nan, 0.3, 0.5, 0.1, 0.4]
    assert ValidationCurve("error", "folds", scores, losses).best == 4
    assert ValidationCurve("accuracy", "folds", scores, losses).best == 3


def training_of(source=60, target=30, unlabelled=0, flipped=False):
    numbers = np.random.default_rng(0).normal(size=(source + target + unlabelled, 2))
    is_target = np.arange(source + target) >= source
    labels = (numbers[: source + target, 0] > 0) ^ (~is_target & flipped)
    labels, is_target = (
        np.r_[labels, [-1] * unlabelled].astype(int),
        np.arange(len(numbers)) >= source,
    )
    return dataset_of(labels, is_target, table=Table.of(len(numbers), numbers=numbers))


def curve_of(entry, dataset):
    (method,) = resolve(it=entry).values()
    estimator = RecipeEstimator(method, Features(FeatureBlocks.of(dataset.table)))
    return estimator.validation_curve(dataset, whole(dataset))


def test_cross_validation_turns_down_a_misleading_source():
    entry = {"use": "weighted-pooled", "source_worth": sweep(1000, 0.1)}
    curve = curve_of(entry, training_of(flipped=True))
    assert (curve.best, curve.data) == (1, "folds of the labelled target rows")
    assert curve.scores[0] > 0.7 > 0.2 > curve.scores[1]


@pytest.mark.parametrize("worths", [(3, 0), (0, 3)])
def test_settings_with_no_errors_are_told_apart_whatever_their_order(worths):
    training = training_of(flipped=True)
    numbers = training.table.numbers
    numbers[training.is_target, 0] += 2 * np.sign(numbers[training.is_target, 0])
    numbers[~training.is_target, 1] += 3 * np.sign(numbers[~training.is_target, 0])
    curve = curve_of({"use": "weighted-pooled", "source_worth": sweep(*worths)}, training)
    assert (curve.scores, worths[curve.best]) == ([0, 0], 0)


def test_no_row_of_a_held_out_group_is_trained_on():
    numbers = np.tile(np.random.default_rng(0).normal(size=(30, 2)), (3, 1))
    groups, is_target = np.tile(np.arange(30), 3), np.arange(90) >= 30
    training = dataset_of(groups % 2, is_target, groups, Table.of(90, numbers=numbers))
    nearest = {"use": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": sweep(1, 2)}
    assert curve_of({"use": "pooled", "learner": nearest}, training).scores[0] > 0.2
    with pytest.raises(Declined, match="two groups"):
        curve_of({"use": "pooled", "learner": nearest}, replace(training, groups=groups * 0))


def test_no_target_label_chooses_for_a_method_that_uses_none():
    entry, training = {"use": "source-only", "cost": sweep(1e-6, 10)}, training_of()
    changed = replace(training, label_columns=[np.where(training.is_target, 0, training.labels)])
    curve = curve_of(entry, training)
    assert curve == curve_of(entry, changed)
    assert curve.data == "folds of the source rows"
