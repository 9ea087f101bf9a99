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
from transferlab.datasets.sampling import generator
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.methods.agreement import agreement_p_value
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
    """The transfer methods' features and learners, without transfer."""
    transfer: Mix | None
    """With transfer only. None if there is nothing to compare."""
    everything: Mix
    """Of both of those."""
    hurts: bool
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

    least = least_answer(examples)
    # A small network that was trained on the source has no counterpart that was not.
    alike = [name for name in transfer if named[name].features != "source"]
    usual = {name: 1.0 if name in alike else EXPECTED_OF_A_BASELINE for name in ran}

    @cache
    def mix(*names: str) -> Mix:
        expected = {name: expected_weights.get(name, usual[name]) for name in names}
        return blend(answers, expected, labels, groups, least)

    against = _counterparts([named[name] for name in alike], [named[name] for name in baselines])
    everything = mix(*against, *(alike or transfer))
    with_transfer = mix(*alike) if alike else everything
    harm = contrast(with_transfer.held_out, mix(*against).held_out, labels, groups)
    hurts = bool(alike) and harm.is_worse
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
        mix(*against),
        with_transfer if transfer else None,
        everything,
        hurts,
        p_value,
    )


def _counterparts(transfer: Sequence[Candidate], baselines: Sequence[Candidate]) -> list[str]:
    """The baselines with those methods' features and learners; all of them, if one has none.

    Against any other, a better or a worse learner would pass for the source's doing.
    """
    wanted = {candidate.features_and_learner for candidate in transfer}
    found = [candidate for candidate in baselines if candidate.features_and_learner in wanted]
    is_complete = wanted == {candidate.features_and_learner for candidate in found}
    return [candidate.name for candidate in (found if found and is_complete else baselines)]


def least_answer(examples: Examples) -> float | None:
    """0 for a count or a price: never negative, though the source may have a stray −1."""
    negative = examples.labels < 0
    in_source = negative[examples.source].sum() > max(1, len(examples.source) / 100)
    return None if examples.classes or negative[examples.labelled].any() or in_source else 0.0


def _transfers(candidate: Candidate, baseline: Candidate, has_source: bool) -> bool:
    """For images with no source, what can transfer is a backbone's pretraining."""
    if has_source:
        return candidate.uses_source and candidate is not baseline
    return candidate.features == "backbone" != baseline.features
