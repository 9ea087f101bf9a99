"""Each solution is checked against its optimality conditions, in standardised units."""

from importlib import import_module

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold

from transferlab.methods.multitask.linear import splitting
from transferlab.model.catalog import packaged_methods

METHODS = {n: import_module(found[0]) for n, found in packaged_methods("multitask.linear").items()}


def data():
    random = np.random.default_rng(0)
    tasks = np.repeat(np.arange(6), [12, 20, 30, 40, 60, 90])
    weights = np.array([2, -1, 0, 0, 0]) + 0.3 * random.normal(size=(6, 5)) * [1, 1, 0, 0, 0]
    weights[4, 3] = 4
    features = random.normal(size=(len(tasks), 5))
    return features, (features * weights[tasks]).sum(axis=1) + random.normal(size=len(tasks)), tasks


def solved(name, monkeypatch, **penalties):
    """The parts of Wᵀ, and the loss's downhill direction there."""
    monkeypatch.setattr(splitting, "TOLERANCE", 1e-9)
    features, labels, tasks = data()
    model = METHODS[name].Estimator(**penalties).fit(features, labels, tasks)
    design = np.column_stack([(features - features.mean(0)) / features.std(0), np.ones(len(tasks))])
    residuals = (labels - model.predict(features, tasks)) / labels.std()
    return model.parts_, np.array([residuals[tasks == t] @ design[tasks == t] for t in range(6)])


# Each norm, and its dual.
NORMS = {
    "features": (
        lambda w: np.linalg.norm(w, axis=0).sum(),
        lambda g: np.linalg.norm(g, axis=0).max(),
    ),
    "tasks": (lambda w: np.linalg.norm(w, axis=1).sum(), lambda g: np.linalg.norm(g, axis=1).max()),
    "trace": (lambda w: np.linalg.norm(w, "nuc"), lambda g: np.linalg.norm(g, 2)),
    "maxima": (lambda w: np.abs(w).max(axis=0).sum(), lambda g: np.abs(g).sum(axis=0).max()),
    "entries": (lambda w: np.abs(w).sum(), lambda g: np.abs(g).max()),
}


@pytest.mark.parametrize(
    ("name", "norms"),
    [
        ("l21", {"features": 8}),
        ("trace-norm", {"trace": 8}),
        ("dirty", {"maxima": 14, "entries": 5}),
        ("robust", {"trace": 10, "tasks": 8}),
    ],
)
def test_the_downhill_direction_is_a_subgradient_of_each_penalty(name, norms, monkeypatch):
    parts, downhill = solved(
        name, monkeypatch, **dict(zip(["alpha", "beta"], norms.values(), strict=False))
    )
    for part, (kind, weight) in zip(parts, norms.items(), strict=True):
        norm, dual = NORMS[kind]
        assert norm(part) > 0.01
        assert dual(downhill) <= weight * (1 + 1e-5)
        assert (downhill * part).sum() == pytest.approx(weight * norm(part), rel=1e-5)


def test_the_smooth_models_have_zero_gradient(monkeypatch):
    (weights,), downhill = solved("target-only", monkeypatch, alpha=3)
    np.testing.assert_allclose(downhill, 3 * weights, atol=1e-9)
    (weights,), downhill = solved("pooled", monkeypatch, alpha=3)
    np.testing.assert_allclose(downhill.sum(axis=0), 3 * weights[0], atol=1e-9)
    (shared, own), downhill = solved("mean-regularised", monkeypatch, alpha=3, beta=2)
    np.testing.assert_allclose(downhill, 3 * own, atol=1e-9)
    np.testing.assert_allclose(downhill.sum(axis=0), 2 * shared[0], atol=1e-9)


@pytest.mark.parametrize("name", METHODS)
def test_they_work_in_a_grid_search_with_named_tasks(name):
    from sklearn import config_context

    features, labels, tasks = data()
    names, model = np.array(list("fedcba"))[tasks], METHODS[name].Estimator()
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(model, {"alpha": [1, 1e4]}, cv=KFold(3, shuffle=True, random_state=0))
        assert search.fit(features, labels, tasks=names).best_score_ > 0.4
    with pytest.raises(ValueError, match="task z had no training rows"):
        clone(model).fit(features, labels, names).predict(features[:1], ["z"])
