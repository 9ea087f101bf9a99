"""Validating the settings of a sweep inside a `Training`, which holds no test label."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from transferlab.datasets.sampling import generator, stratified_folds
from transferlab.evaluation.metrics import error_rate, root_mean_squared_error, smooth_losses
from transferlab.evaluation.validation_curve import ValidationCurve
from transferlab.methods.problem import Declined
from transferlab.model.recipe import Recipe, Training

TARGET_FOLDS, SOURCE_FOLDS = 5, 3

HeldOutPredictor = Callable[[Recipe, Training, np.ndarray], np.ndarray]
"""Scores the given labelled rows of a training, as a `Predictor` does, without their labels."""


def validation_curve(recipes: Sequence[Recipe], training: Training) -> ValidationCurve:
    """Every setting meets the same folds. `Declined` if none of them can be fitted."""
    options = recipes[0].options
    if options.uses_target_labels and training.is_target.any():
        rows, count = np.flatnonzero(training.is_target), TARGET_FOLDS
        data, predict = "folds of the labelled target rows", _cross_validate
    else:
        rows, count = np.flatnonzero(~training.is_target), SOURCE_FOLDS
        data, predict = "folds of the source rows", _validate_on_source
        if options.transductive:
            data, predict = f"{data}, by reverse validation", _validate_in_reverse
    labels, groups = training.labels[rows], training.groups[rows]
    if len(np.unique(groups)) < 2:
        raise Declined("its sweep needs labelled rows of at least two groups to choose on")
    folds = [
        rows[f] for f in stratified_folds(labels, groups, count, generator("sweep", training.seed))
    ]
    return _score(recipes, training, folds, predict, data)


def _score(
    recipes: Sequence[Recipe],
    training: Training,
    folds: list[np.ndarray],
    predict: HeldOutPredictor,
    data: str,
) -> ValidationCurve:
    metric, score = ("error", error_rate) if training.classes else ("rmse", root_mean_squared_error)
    truth, scores, losses, reasons = training.labels[np.concatenate(folds)], [], [], []
    for recipe in recipes:
        try:
            found = np.vstack([predict(recipe, training, fold) for fold in folds])
            scores.append(score(truth, found.argmax(axis=1) if training.classes else found))
            losses.append(float(smooth_losses(found, truth).mean()))
        except Declined as reason:
            scores.append(np.nan)
            losses.append(np.nan)
            reasons.append(reason)
    if len(reasons) == len(recipes):
        raise reasons[0]
    return ValidationCurve(metric, data, scores, losses)


def _cross_validate(recipe: Recipe, training: Training, held_out: np.ndarray) -> np.ndarray:
    """The held-out rows stand in for the test rows, so a transductive method sees them too."""
    unlabelled = np.r_[held_out, _unlabelled(training)] if recipe.options.transductive else []
    inner = _part(training, _unrelated(training, held_out), unlabelled)
    return recipe.fit(inner)[0].scores(training.counts.rows(held_out))


def _validate_on_source(recipe: Recipe, training: Training, held_out: np.ndarray) -> np.ndarray:
    inner = _part(training, _unrelated(training, held_out) & ~training.is_target, [])
    return recipe.fit(inner)[0].scores(training.counts.rows(held_out))


def _validate_in_reverse(recipe: Recipe, training: Training, held_out: np.ndarray) -> np.ndarray:
    """Label the target by adapting to it, then adapt back to the source (Zhong et al. 2010).

    A model that is adapted to the target is not meant for source rows, so they cannot score it.
    """
    source, target = _unrelated(training, held_out) & ~training.is_target, _unlabelled(training)
    forward = recipe.fit(_part(training, source, target))[0]
    backward = Training(
        training.counts.rows(np.r_[target, np.flatnonzero(source), held_out]),
        labels=np.ravel(forward.predict(training.counts.rows(target))),
        is_target=np.zeros(len(target), bool),
        groups=np.arange(len(target)),
        classes=training.classes,
        seed=training.seed,
        share_a_scale=training.share_a_scale,
    )
    return recipe.fit(backward)[0].scores(training.counts.rows(held_out))


def _unlabelled(training: Training) -> np.ndarray:
    return np.arange(len(training.labels), len(training.counts))


def _unrelated(training: Training, held_out: np.ndarray) -> np.ndarray:
    return ~np.isin(training.groups, training.groups[held_out])


def _part(
    training: Training, labelled: np.ndarray, unlabelled: np.ndarray | Sequence[int]
) -> Training:
    same_source = labelled[~training.is_target].all()
    return replace(
        training.rows(labelled),
        counts=training.counts.rows(np.r_[np.flatnonzero(labelled), unlabelled].astype(int)),
        share_a_scale=training.share_a_scale,
        source_models=training.source_models if same_source else {},
    )
