"""From all candidates' trials to the blend that is recommended, and those it is set against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from transferlab.comparison.blending import Mix, blend
from transferlab.comparison.calibrating import calibrate
from transferlab.comparison.candidate import Candidate
from transferlab.comparison.contrast import contrast
from transferlab.comparison.trial import Trial
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.evaluation.selection import agreement_p_value
from transferlab.evaluation.splits import generator
from transferlab.model.blend import Calibration
from transferlab.options import BASELINE

# The source's p-value against chance: to enter the blend, and to be credited with a gain.
TO_BE_USED, TO_BE_CREDITED = 0.05, 0.02
# Once the source has earned its place, the weight that a baseline is expected to have.
EXPECTED_OF_A_BASELINE = 0.1


@dataclass(frozen=True)
class Outcome:
    candidates: dict[str, Candidate]
    trials: dict[str, Trial]
    calibrations: dict[str, Calibration]
    answers: dict[str, np.ndarray]
    """For each method that ran, its held-out probabilities or numbers."""
    baselines: list[str]
    """Those of them that use no transfer."""
    recommended: Mix
    baseline: Mix
    """The best that can be had without transfer."""
    transfer: Mix | None
    """With transfer only. None if there is nothing to compare."""
    everything: Mix
    source_p_value: float

    def name_of(self, mix: Mix) -> str:
        if len(mix.weights) == 1:
            return next(iter(mix.weights))
        alone = all(self.is_baseline(name) for name in mix.weights)
        return f"{BASELINE}-blend" if alone else "blend"

    def is_baseline(self, name: str) -> bool:
        return name in self.baselines


def weigh(
    candidates: Sequence[Candidate],
    trials: Mapping[str, Trial],
    examples: Examples,
    expected_weights: Mapping[str, float],
) -> Outcome:
    """With several methods and few labels one of them wins by luck, so a method that uses the
    source enters the blend only if a model of the source alone beats chance on the target,
    and such methods do not clearly hurt.
    """
    labels, groups = examples.labels[examples.labelled], examples.groups[examples.labelled]
    named = {candidate.name: candidate for candidate in candidates}
    ran = {name: trials[name] for name in named if not trials[name].declined}
    if BASELINE not in ran:
        raise TransferlabError(f"{BASELINE} declined this data: {trials[BASELINE].declined}")
    calibrations = {n: calibrate(t.scores, labels, t.is_calibrated) for n, t in ran.items()}
    answers = {name: calibrations[name].answers(trial.scores) for name, trial in ran.items()}
    probes = [trial.scores.mean(axis=0) for n, trial in ran.items() if named[n].is_source_alone]
    # With none listed, no method takes source rows. One that declined has shown nothing.
    unproven = float(any(candidate.is_source_alone for candidate in candidates))
    p_value = agreement_p_value(probes, labels, generator("source"), groups) if probes else unproven
    has_source = not examples.is_target.all()
    transfer = [name for name in ran if _transfers(named[name], named[BASELINE], has_source)]
    baselines = [name for name in ran if name not in transfer]
    # The source's own model only tests the source, unless nothing else uses it.
    transfer = [name for name in transfer if not named[name].is_source_alone] or transfer

    least = 0.0 if _is_an_amount(examples) else None
    usual = {name: 1.0 if name in transfer else EXPECTED_OF_A_BASELINE for name in ran}

    @cache
    def mix(*names: str) -> Mix:
        expected = {name: expected_weights.get(name, usual[name]) for name in names}
        return blend(answers, expected, labels, groups, least)

    # A small network that was trained on the source is not to be set against a large backbone.
    alike = [name for name in transfer if named[name].features != "source"]
    with_transfer = mix(*(alike or [*baselines, *transfer]))
    hurts = contrast(with_transfer.held_out, mix(*baselines).held_out, labels, groups).is_worse
    allowed = baselines + transfer * (p_value <= TO_BE_USED and not hurts)
    if not (savable := [name for name in allowed if not ran[name].not_saved]):
        raise TransferlabError(f"{BASELINE} cannot be saved: {ran[BASELINE].not_saved}")
    return Outcome(
        named,
        dict(trials),
        calibrations,
        answers,
        baselines,
        mix(*savable),
        mix(*baselines),
        with_transfer if transfer else None,
        mix(*baselines, *transfer),
        p_value,
    )


def _is_an_amount(examples: Examples) -> bool:
    """Such as a count or a price: never negative, though the source may have a stray −1."""
    negative = examples.labels < 0
    in_source = negative[examples.source].sum() > max(1, len(examples.source) / 100)
    return not (examples.classes or negative[examples.labelled].any() or in_source)


def _transfers(candidate: Candidate, baseline: Candidate, has_source: bool) -> bool:
    """For images with no source, what can transfer is a backbone's pretraining."""
    if has_source:
        return candidate.uses_source and candidate is not baseline
    return candidate.features == "backbone" != baseline.features
