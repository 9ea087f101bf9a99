from dataclasses import replace

import numpy as np

from transferlab.datasets.domains import newsgroups
from transferlab.datasets.table import Table
from transferlab.features.blocks import FeatureBlocks
from transferlab.methods.instance import target_only, tradaboost
from transferlab.methods.selection import auto
from transferlab.model.recipe import Recipe
from transferlab.studies.domains.protocol import Rows, with_shuffled_source

BASELINE = Recipe(target_only.__name__, target_only.Options())


def rows_of(texts):
    numbers = np.arange(len(texts))
    return Rows(FeatureBlocks.of(Table.of(len(texts), texts)), numbers % 2, numbers >= 20, numbers)


def test_test_rows_reach_only_a_transductive_method_and_their_labels_reach_none():
    texts = [f"word{n % 5} word{n % 3}" for n in range(40)]
    rows = rows_of(texts)
    split = rows.draw("task", 0, 0.2, None)
    edited = rows_of(["word0 novel" if n in split.test else t for n, t in enumerate(texts)])
    edited = replace(edited, labels=np.where(np.isin(rows.groups, split.test), 0, rows.labels))
    before, after = (BASELINE.problem(r.training(split, 0))[1] for r in (rows, edited))
    np.testing.assert_array_equal(before.features.toarray(), after.features.toarray())
    np.testing.assert_array_equal(before.labels, after.labels)
    assert before.unlabelled is None
    seen = BASELINE.problem(edited.training(split, 0, transductive=True))[1]
    assert seen.unlabelled.shape == (len(split.test), before.features.shape[1] + 1)


def test_the_defaults_hold_on_a_real_split_that_was_used_for_nothing_else(real_files, monkeypatch):
    split = (
        ("graphics pc.hardware", "windows.x mac.hardware"),
        ("guns atheism", "mideast christian"),
    )
    monkeypatch.setitem(newsgroups.TASKS, "comp-vs-opinion", split)
    pair = newsgroups.load(real_files, "comp-vs-opinion")
    rows = Rows(FeatureBlocks.of(pair.table), pair.labels, pair.is_target, pair.table.groups())

    def error(method, ratio, shuffled=0):
        errors = []
        for repeat in range(3):
            drawn = rows.draw("unused", repeat, ratio, None)
            training = with_shuffled_source(rows.training(drawn, repeat), shuffled)
            model, _ = Recipe(method.__name__, method.Options()).fit(training)
            test = rows.counts.rows(drawn.test)
            errors.append(np.mean(model.predict(test) != rows.labels[drawn.test]))
        return np.mean(errors)

    few, many = error(target_only, 0.01), error(target_only, 0.2)
    assert error(tradaboost, 0.01) < few
    assert error(auto, 0.01) < few
    assert error(auto, 0.01, shuffled=1) < few + 0.02
    assert error(tradaboost, 0.2) < many + 0.005
