"""The methods that need no target labels, each on the shift that it is meant for."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from tests.support.problems import as_problem, saved_and_opened, target_of
from transferlab.datasets.table import Table
from transferlab.features.blocks import FeatureBlocks
from transferlab.methods.adaptation import (
    adapt,
    centring,
    class_shares,
    clustering,
    coral_unlabelled,
    importance_weighting,
)
from transferlab.methods.adaptation.base import bias_corrected_calibration
from transferlab.methods.adaptation.class_shares import estimate_shares
from transferlab.methods.alignment import aligned_in_full
from transferlab.methods.instance import source_only
from transferlab.methods.problem import Declined
from transferlab.model.recipe import Recipe, Training

ALL = [centring, coral_unlabelled, importance_weighting, class_shares, clustering, adapt]
every_method = pytest.mark.parametrize("method", ALL, ids=lambda m: m.__name__.rpartition(".")[2])


def unlabelled(source, labels, target):
    return as_problem(source, labels, np.zeros(len(labels), bool), target)


def embeddings(sizes, shift=0.9, width=32):
    """A problem of unit rows with so many target rows in each class, and those rows' classes."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(len(sizes), width))
    moved = centres + shift * (random.normal(size=centres.shape) + random.normal(size=width))

    def rows(means, sizes):
        labels = np.repeat(np.arange(len(sizes)), sizes)
        found = means[labels] + 1.2 * random.normal(size=(len(labels), width))
        return found / np.linalg.norm(found, axis=1, keepdims=True), labels

    source, (target, truth) = rows(centres, [25] * len(sizes)), rows(moved, sizes)
    return unlabelled(*source, target), truth


def fit(method, problem, **options):
    return method.fit(problem, method.Options(**options))


def gain(method, problem, truth, **options):
    ours, plain = fit(method, problem, **options), fit(source_only, problem)
    found = [np.mean(model.predict(problem.unlabelled) == truth) for model in (ours, plain)]
    return found[0] - found[1]


@every_method
def test_labels_of_target_rows_change_nothing(method):
    problem, truth = embeddings([40] * 3)
    rows, found = problem.unlabelled, []
    for labels in (truth[::4], (truth[::4] + 1) % 3):
        features, labels = np.vstack([problem.features, rows[::4]]), np.r_[problem.labels, labels]
        some = as_problem(features, labels, np.arange(len(labels)) >= 75, rows)
        found.append(fit(method, some).scores(rows))
    np.testing.assert_array_equal(*found)


@every_method
def test_a_saved_model_answers_one_new_row_as_it_does_many(method):
    problem, _ = embeddings([100, 30, 30, 0])
    seen, new = problem.unlabelled[3:], problem.unlabelled[:3]
    model = fit(method, replace(problem, unlabelled=seen))
    alone = [saved_and_opened(model).scores(row[None])[0] for row in new]
    np.testing.assert_allclose(alone, model.scores(new), atol=1e-12)


@every_method
@pytest.mark.parametrize("rows", [1, 20, 120])
def test_a_class_that_the_source_lacks_and_rows_all_alike_are_borne(method, rows):
    problem, _ = embeddings([1] * 4)
    problem = replace(problem.rows(problem.labels != 1), unlabelled=problem.features[[0] * rows])
    model = fit(method, problem)
    assert np.isfinite(model.scores(problem.features)).all()
    assert 1 not in model.predict(problem.features)


@pytest.mark.parametrize("method", ALL[:-1])
def test_with_no_target_rows_a_method_declines(method):
    with pytest.raises(Declined, match="no target rows"):
        fit(method, replace(embeddings([1, 1])[0], unlabelled=None))


@pytest.mark.parametrize("method", [centring, coral_unlabelled])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_aligning_undoes_an_offset_in_a_regression(method, form):
    source = np.random.default_rng(0).normal(size=(200, 3))
    labels = source @ [1.0, 2, 3]
    model = fit(method, unlabelled(form(source), labels, form(source + 4)))
    np.testing.assert_allclose(model.predict(form(source + 4)), labels, atol=0.1)


def test_coral_in_full_gives_the_targets_moments():
    random = np.random.default_rng(0)
    source, target = (random.normal(size=(300, 4)) @ random.normal(size=(4, 4)) for _ in range(2))
    aligned = aligned_in_full(source, target + 5, ridge=1e-7)
    np.testing.assert_allclose(aligned.mean(axis=0), target.mean(axis=0) + 5, atol=1e-4)
    np.testing.assert_allclose(np.cov(aligned.T), np.cov(target.T), atol=0.01)


@pytest.mark.parametrize("method", [coral_unlabelled, clustering, adapt])
def test_wide_sparse_rows_are_adapted_too(method):
    problem, truth = embeddings([40] * 8)
    spread = sparse.eye_array(32, 3000, format="csr")
    source, target = (sparse.csr_array(x) @ spread for x in (problem.features, problem.unlabelled))
    assert gain(method, unlabelled(source, problem.labels, target), truth) > 0.02


def test_importance_weights_fit_a_line_to_the_part_of_a_curve_where_the_target_is():
    random = np.random.default_rng(0)
    source, target = random.normal(size=(600, 1)), random.normal(1, 0.6, (300, 1))
    problem = unlabelled(source, source[:, 0] ** 2, target)
    models = fit(importance_weighting, problem, effective_share=0.3), fit(source_only, problem)
    ours, plain = (np.mean((m.predict(target) - target[:, 0] ** 2) ** 2) for m in models)
    assert ours < 0.5 * plain


def test_density_ratios_are_those_of_two_gaussians_whatever_their_sizes():
    random = np.random.default_rng(0)
    source, target = random.normal(size=(3000, 1)), random.normal(1, 1, (600, 1))
    problem, options = unlabelled(source, source[:, 0], None), importance_weighting.Options()
    ratios = importance_weighting.density_ratios(problem, target, options)
    assert np.abs(np.log(ratios) - (source[:, 0] - 0.5)).mean() < 0.15


def test_shares_are_found_from_scores_of_any_scale_and_bias():
    random = np.random.default_rng(0)
    labels, others = (random.choice(3, 4000, p=p) for p in ([0.5, 0.3, 0.2], [0.1, 0.2, 0.7]))
    scores = [
        9 * (np.eye(3)[y] + random.normal(size=(4000, 3))) + [9, 0, 0] for y in (labels, others)
    ]
    calibration = bias_corrected_calibration(scores[0], labels)
    shares = estimate_shares(*map(calibration.predictions, scores))
    np.testing.assert_allclose(shares, [0.1, 0.2, 0.7], atol=0.05)


def test_correcting_for_shares_helps_where_only_they_differ():
    random = np.random.default_rng(0)
    labels, truth = np.arange(600) % 2, (np.arange(600) < 60).astype(int)
    source, target = (
        1.5 * y[:, None] - 0.75 + random.normal(size=(600, 1)) for y in (labels, truth)
    )
    assert gain(class_shares, unlabelled(source, labels, target), truth) > 0.08


@pytest.mark.parametrize("method", [clustering, adapt])
def test_clustering_helps_an_even_target(method):
    assert gain(method, *embeddings([40] * 8)) > 0.05


@pytest.mark.parametrize("sizes", [[60] * 3 + [0] * 5, [200] + [12] * 7, [200, 0], [200, 30]])
def test_adapt_is_safe_where_clustering_hurts(sizes):
    problem, truth = embeddings(sizes, shift=0.6, width=12)
    assert gain(clustering, problem, truth) < -0.02
    assert gain(adapt, problem, truth) > -0.01


@pytest.mark.parametrize("case", ["few rows", "no rows", "numbers", "table", "gaps"])
def test_adapt_keeps_the_sources_model_where_clusters_say_little(case):
    problem, _ = embeddings([40] * 3, width=4)
    rows, source = problem.unlabelled, problem.features
    changes = {
        "few rows": {"unlabelled": rows[::6]},
        "no rows": {"unlabelled": None},
        "numbers": {"labels": source[:, 0], "target": target_of(source[:, 0])},
        "table": {"features": source * np.random.default_rng(0).exponential(size=(75, 1))},
        "gaps": {"unlabelled": np.where(rows > 0.9, np.nan, rows)},
    }
    problem = replace(problem, **changes[case])
    found = [fit(m, problem, learner="trees").scores(rows) for m in (adapt, source_only)]
    np.testing.assert_array_equal(*found)


def test_a_column_that_hardly_varies_in_the_target_keeps_the_sources_scale():
    numbers = np.random.default_rng(0).normal(size=(400, 2))
    labels, rows = (numbers[:200, 0] > 0.5).astype(int), np.arange(200)
    numbers[200:, 0] *= 0.01
    inputs, found = FeatureBlocks.of(Table.of(400, numbers=numbers)), []
    for method, seen in ((adapt, inputs), (source_only, inputs.rows(rows))):
        training = Training(seen, labels, rows < 0, rows, target_of(labels), 0)
        found.append(Recipe(method.__name__, method.Options()).fit(training)[0].scores(inputs))
    np.testing.assert_allclose(*found, atol=0.02)


def test_many_rows_need_less_memory_than_they_take():
    problem, truth = embeddings([50_000] * 4)
    tracemalloc.start()
    model = fit(adapt, problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * problem.unlabelled.nbytes
    assert np.mean(model.predict(problem.unlabelled) == truth) > 0.9


def test_only_mutual_neighbours_are_linked_across_blocks(monkeypatch):
    monkeypatch.setattr(clustering, "ROWS_AT_ONCE", 2)
    angles = np.array([0, 1, 0.3, 0.1, 1.1])
    links = clustering.mutual_neighbours(np.c_[np.cos(angles), np.sin(angles)], 1)
    assert np.argwhere(links.toarray()).tolist() == [[0, 3], [1, 4], [3, 0], [4, 1]]
