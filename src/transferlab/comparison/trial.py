"""Fitting one candidate in every fold, for its scores on the rows that were held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Fold
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.evaluation.selection import validation_curve
from transferlab.evaluation.validation_curve import ValidationCurve
from transferlab.features.blocks import FeatureBlocks
from transferlab.methods.problem import Declined
from transferlab.model.recipe import Fitted, Training, fit_source_alone
from transferlab.parts import CannotBeSaved, pack
from transferlab.progress import track


@dataclass(frozen=True)
class Trial:
    scores: np.ndarray
    """(rounds of folds, scored rows, classes or 1). Empty if the method declined."""
    is_calibrated: bool = False
    declined: str | None = None
    not_saved: str | None = None
    """Why its model cannot be saved, and so cannot be recommended."""
    curves: Sequence[ValidationCurve] = ()
    """With a sweep, how its settings did inside each fold's training rows."""

    @classmethod
    def of_seeds(cls, trials: Sequence["Trial"]) -> "Trial":
        declined = (trial for trial in trials if trial.declined)
        return next(declined, replace(trials[0], scores=np.vstack([t.scores for t in trials])))


@dataclass
class Fitter:
    """The examples with one kind of features, on which any candidate can be fitted."""

    examples: Examples
    counts: FeatureBlocks
    by_fold: Mapping[int, "Fitter"] = field(default_factory=dict)
    """For the folds whose training rows choose another backbone, by their numbers."""
    _source_models: dict[bytes, dict[str, Fitted]] = field(default_factory=dict)

    @cached_property
    def usable(self) -> np.ndarray:
        """The rows that have these features. For speed, not every row is embedded."""
        return np.asarray(~np.isnan(self.counts.vectors[:, :1]).any(axis=1))

    def fit(self, candidate: Candidate, fold: Fold) -> Fitted:
        return self._choose_and_fit(candidate, fold)[0]

    def _choose_and_fit(
        self, candidate: Candidate, fold: Fold
    ) -> tuple[Fitted, list[ValidationCurve]]:
        examples, recipe, curves = self.examples, candidate.recipe, []
        source, spare = (rows[self.usable[rows]] for rows in (fold.source, fold.unlabelled))
        rows = np.r_[source, fold.labelled]
        training = Training(
            self.counts.rows(np.r_[rows, spare] if recipe.options.transductive else rows),
            examples.labels[rows],
            examples.is_target[rows],
            examples.groups[rows],
            examples.classes,
            fold.number,
            self._source_models.setdefault(source.tobytes(), {}),
            domains=examples.domains[rows] if examples.domains.max() > 1 else None,
        )
        if candidate.sweep:
            curves = [validation_curve(candidate.sweep, training)]
            recipe = candidate.sweep[curves[0].best or 0]
        if candidate.is_source_alone:
            return fit_source_alone(training, recipe), curves
        return recipe.fit(training)[0], curves

    def cross_validate(self, candidate: Candidate, folds: Sequence[Fold]) -> Trial:
        scored = np.unique(np.concatenate([fold.test for fold in folds]))
        scores = np.zeros((folds[-1].repeat + 1, len(scored), self.examples.classes or 1))
        not_saved, is_calibrated, curves = None, True, []
        try:
            for index, fold in enumerate(track(folds, "folds")):
                fitter = self.by_fold.get(fold.number, self)
                fitted, chosen_by = fitter._choose_and_fit(candidate, fold)
                found = fitted.scores(fitter.counts.rows(fold.test))
                scores[fold.repeat, np.searchsorted(scored, fold.test)] = found
                if candidate.sweep or not index:
                    not_saved = not_saved or why_not_saved(fitted)
                is_calibrated &= fitted.predictor.is_calibrated
                curves += chosen_by
        except Declined as reason:
            return Trial(scores[:0], declined=str(reason))
        if not np.isfinite(scores).all():
            raise TransferlabError(f"{candidate.name} gave scores that are not finite numbers")
        return Trial(scores, is_calibrated, not_saved=not_saved, curves=curves)


def why_not_saved(fitted: Fitted) -> str | None:
    try:
        pack(fitted.predictor)
        if fitted.source_model:
            pack(fitted.source_model.predictor)
    except CannotBeSaved as reason:
        return str(reason)
    return None
