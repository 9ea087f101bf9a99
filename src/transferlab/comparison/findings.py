"""The answer to "does transfer help me?".

One question is asked, on a smooth loss for each row: does the blend that may use the source have a
lower loss than that of the same features and learners without it?
"""

from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from transferlab.comparison.leaks import Leak
from transferlab.comparison.outcome import (
    TO_BE_CREDITED,
    TO_BE_USED,
    Outcome,
    features_and_learners,
)
from transferlab.comparison.scorer import Scorer, interval
from transferlab.datasets.dataset import Dataset
from transferlab.evaluation import verdicts
from transferlab.evaluation.verdicts import Verdict, further_labels

VERDICT_FORMAT = 1
# A gain of this share of the baseline's loss is not hidden by any margin.
LARGE_GAIN = 0.10
# With fewer, the losses' spread is itself too uncertain to show anything.
FEWEST_FOR_A_VERDICT = 10


@dataclass(frozen=True)
class TestScore:
    score: float
    interval: list[float]
    trivial_score: float
    rows: int


@dataclass(frozen=True)
class RankedBackbone:
    name: str
    revision: str | None
    logme: float
    cross_validated_score: float


@dataclass(frozen=True)
class BackboneFindings:
    ranking: list[RankedBackbone]
    """By LogME. The first is the one in use."""
    cross_validation_agrees: bool
    """Whether no other has a better cross-validated score than the first."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """verdict.json. Scores and gains are in the metric, and the loss's gain is a share of it."""

    format: int = VERDICT_FORMAT
    verdict: verdicts.Outcome = "inconclusive"
    recommended: str
    gain: float = 0.0
    interval: list[float] = field(default_factory=lambda: [0.0, 0.0])
    compared: str | None = None
    more_labels: int | None = None
    task: str
    metric: str
    margin: float
    score: float
    score_interval: list[float]
    cross_validated_score: float
    baseline_score: float
    trivial_score: float
    beats_trivial: bool
    loss_gain: float = 0.0
    loss_gain_interval: list[float] = field(default_factory=lambda: [0.0, 0.0])
    blend: dict[str, float]
    labelled_rows: int
    source_rows: int
    source_is_telling: bool
    leaks: list[Leak] = field(default_factory=list)
    label_first: list[int | str] = field(default_factory=list)
    backbones: BackboneFindings | None = None
    test: TestScore | None = None
    notices: list[str]
    data: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)


def task_of(dataset: Dataset) -> str:
    return "classification" if dataset.target.is_categorical else "regression"


def judge(outcome: Outcome, dataset: Dataset, margin: float) -> Findings:
    blend, scorer = outcome.recommended, outcome.scorer
    fitted, expected = scorer.score(blend.fitted), scorer.score(blend.held_out)
    # Leaving a row out of the weights corrects for optimism, so it never improves the score.
    expected = fitted if scorer.metric.sign * (expected - fitted) > 0 else expected
    labelled = dataset.labelled
    findings = Findings(
        recommended=outcome.name_of(blend),
        task=task_of(dataset),
        metric=scorer.name,
        margin=margin,
        score=expected,
        score_interval=scorer.around(expected, blend.held_out),
        cross_validated_score=fitted,
        baseline_score=scorer.score(outcome.baseline.held_out),
        trivial_score=scorer.trivial_score(scorer.labels[scorer.first]),
        beats_trivial=scorer.beats_trivial(blend.held_out),
        blend=blend.weights,
        labelled_rows=len(labelled),
        source_rows=int((~dataset.is_target).sum()),
        source_is_telling=outcome.source_p_value <= TO_BE_USED,
        notices=list(dataset.notices),
    )
    if not outcome.transfer:
        return findings
    # A source that only repeats the target's rows differs from the baseline by chance alone.
    source = dataset.groups[dataset.source]
    is_copy = 0 < len(source) <= len(labelled) and np.isin(source, dataset.groups[labelled]).all()
    can_tell = len(labelled) >= FEWEST_FOR_A_VERDICT and not is_copy
    if can_tell and outcome.hurts and (pair := _helped_learner(outcome)):
        notice = (
            f"The source is of use, as {pair[0]} clearly beats {pair[1]}. But another learner "
            "does better still without it, so the model leaves it out."
        )
        compared, notices = outcome.name_of(outcome.transfer), [*findings.notices, notice]
        return replace(findings, verdict="equivalent", compared=compared, notices=notices)
    return _with_contrast(findings, outcome, can_tell)


def _helped_learner(outcome: Outcome) -> tuple[str, str] | None:
    """A transfer method that far outdoes its own baseline. The source is then not the harm."""
    if outcome.source_p_value > TO_BE_CREDITED:
        return None
    others = (name for name in outcome.predictions if name not in outcome.baselines)
    transfer = [name for name in others if not outcome.methods[name].is_source_alone]
    for pair in product(transfer, outcome.baselines):
        if len({features_and_learners(outcome.methods[name]) for name in pair}) == 1:
            found = outcome.scorer.contrast(*(outcome.predictions[name] for name in pair))
            if found.interval and found.interval[0] > LARGE_GAIN:
                return pair
    return None


def _with_contrast(findings: Findings, outcome: Outcome, can_tell: bool) -> Findings:
    assert outcome.transfer
    scorer, without = outcome.scorer, outcome.baseline.held_out
    # A blend with the baselines in it can hide a harmful source, so harm is judged without them.
    hurts = outcome.hurts and can_tell
    ours = (outcome.transfer if hurts else outcome.everything).held_out
    found = scorer.contrast(ours, without)
    assert found.interval
    gain, ends = _gain_in_the_metric(ours, without, scorer, found.interval)
    word: verdicts.Outcome = "inconclusive"
    if hurts:
        word = "hurts"
    elif can_tell and found.outcome == "helps" and outcome.source_p_value <= TO_BE_CREDITED:
        word = "helps"
    elif max(-ends[0], ends[1]) < findings.margin and found.interval[1] < LARGE_GAIN:
        word = "equivalent"
    more = further_labels(
        Verdict(found.gain, found.interval, word), LARGE_GAIN, findings.labelled_rows
    )
    return replace(
        findings,
        verdict=word,
        gain=gain,
        interval=ends,
        compared=outcome.name_of(outcome.transfer),
        more_labels=more,
        loss_gain=found.gain,
        loss_gain_interval=list(found.interval),
    )


def _gain_in_the_metric(
    ours: np.ndarray, theirs: np.ndarray, scorer: Scorer, of_loss: tuple[float, float]
) -> tuple[float, list[float]]:
    sign, baseline = scorer.metric.sign, scorer.score(theirs)
    gain = sign * (scorer.score(ours) - baseline)
    if scorer.metric.is_root:  # it is the loss's own root
        return gain, [baseline * (1 - (1 - share) ** 0.5) for share in of_loss]
    low, high = interval(sign * (scorer.draws(ours) - scorer.draws(theirs)))
    least = scorer.least_half_width
    return gain, [min(low, gain - least), max(high, gain + least)]
