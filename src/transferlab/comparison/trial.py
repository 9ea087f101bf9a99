"""Fitting one candidate in every fold, for its scores on the rows that were held out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Fold
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.features.counts import Counts
from transferlab.methods.problem import Declined
from transferlab.model.recipe import Fitted, Training, fit_source_alone
from transferlab.parts import CannotBeSaved, pack
from transferlab.progress import track


@dataclass(frozen=True)
class Trial:
    scores: np.ndarray
    """(rounds of folds, labelled rows, classes or 1). Empty if the method declined."""
    is_calibrated: bool = False
    declined: str | None = None
    not_saved: str | None = None
    """Why its model cannot be saved, and so cannot be recommended."""

    @classmethod
    def of_seeds(cls, trials: Sequence["Trial"]) -> "Trial":
        declined = (trial for trial in trials if trial.declined)
        return next(declined, replace(trials[0], scores=np.vstack([t.scores for t in trials])))


@dataclass
class Fitter:
    """The examples with one kind of features, on which any candidate can be fitted."""

    examples: Examples
    counts: Counts
    _source_models: dict[bytes, dict[str, Fitted]] = field(default_factory=dict)

    @cached_property
    def usable(self) -> np.ndarray:
        """The rows that have these features. For speed, not every row is embedded."""
        return np.asarray(~np.isnan(self.counts.vectors[:, :1]).any(axis=1))

    def fit(self, candidate: Candidate, fold: Fold) -> Fitted:
        examples, options = self.examples, candidate.recipe.options
        source, spare = (rows[self.usable[rows]] for rows in (fold.source, fold.unlabelled))
        rows = np.r_[source, fold.labelled]
        training = Training(
            self.counts.rows(np.r_[rows, spare] if options.transductive else rows),
            examples.labels[rows],
            examples.is_target[rows],
            examples.groups[rows],
            examples.classes,
            fold.number,
            self._source_models.setdefault(source.tobytes(), {}),
        )
        if candidate.is_source_alone:
            return fit_source_alone(training, candidate.recipe)
        return candidate.recipe.fit(training)[0]

    def cross_validate(self, candidate: Candidate, folds: Sequence[Fold]) -> Trial:
        labelled, not_saved = self.examples.labelled, None
        scores = np.zeros((folds[-1].repeat + 1, len(labelled), self.examples.classes or 1))
        try:
            for index, fold in enumerate(track(folds, "folds")):
                fitted = self.fit(candidate, fold)
                found = fitted.scores(self.counts.rows(fold.test))
                scores[fold.repeat, np.searchsorted(labelled, fold.test)] = found
                not_saved = not_saved if index else _why_not_saved(fitted)
        except Declined as reason:
            return Trial(scores[:0], declined=str(reason))
        if not np.isfinite(scores).all():
            raise TransferlabError(f"{candidate.name} gave scores that are not finite numbers")
        return Trial(scores, fitted.predictor.is_calibrated, not_saved=not_saved)


def _why_not_saved(fitted: Fitted) -> str | None:
    try:
        pack(fitted.predictor)
        if fitted.source_model:
            pack(fitted.source_model.predictor)
    except CannotBeSaved as reason:
        return str(reason)
    return None
