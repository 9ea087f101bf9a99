"""How the score grows with the number of labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.blending import Mix
from transferlab.comparison.calibrating import calibrate
from transferlab.comparison.folds import Fold, Folding, in_class_order
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.trial import Fitter
from transferlab.datasets.sampling import generator

SHARES = (0.3, 0.6)


@dataclass(frozen=True)
class Curve:
    method: str
    labels: list[int]
    scores: list[float]


def learning_curves(
    outcome: Outcome, fitters: Mapping[str, Fitter], scorer: Scorer, folding: Folding, seed: int
) -> list[Curve]:
    """Of the leading baseline, and of the leading method of the recommended blend."""
    curves = []
    for name in dict.fromkeys(
        _leader(mix, outcome) for mix in (outcome.baseline, outcome.recommended)
    ):
        candidate = outcome.candidates[name]
        fitter = fitters[candidate.features]
        folds = list(replace(folding, repeats=1).deal(fitter.examples, seed))
        full = round(float(np.mean([len(fold.labelled) for fold in folds])))
        points = {full: scorer.score(outcome.answers[name][:1])}
        for size in {max(round(share * full), scorer.classes or 3) for share in SHARES}:
            fewer = [_with_fewer(fold, size, fitter) for fold in folds]
            # A method may decline so few labels; its curve then starts later.
            if size < full and not (trial := fitter.cross_validate(candidate, fewer)).declined:
                calibration = calibrate(trial.scores, scorer.labels, trial.is_calibrated)
                points[size] = scorer.score(calibration.answers(trial.scores))
        curves.append(Curve(name, sorted(points), [points[size] for size in sorted(points)]))
    return curves


def _leader(mix: Mix, outcome: Outcome) -> str:
    """One that need not go through all the source's rows again is much quicker."""
    members = [outcome.candidates[name] for name in mix.weights]
    members = [member for member in members if not outcome.is_baseline(member.name)] or members
    return min(members, key=lambda member: member.recipe.options.needs_source_rows).name


def _with_fewer(fold: Fold, size: int, fitter: Fitter) -> Fold:
    order = in_class_order(fitter.examples, fold.labelled, generator("curve", fold.number))
    return replace(fold, labelled=order[:size])
