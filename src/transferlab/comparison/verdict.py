"""The answer to "does transfer help me?". One question is asked, on a smooth loss for each row:
does the blend that may use the source have a lower loss than that of the same features and learners
without it?
"""

from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from transferlab.comparison.contrast import contrast
from transferlab.comparison.outcome import TO_BE_CREDITED, TO_BE_USED, Outcome
from transferlab.comparison.scorer import Scorer, interval
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation import verdicts
from transferlab.evaluation.metrics import MetricName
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
    metric: MetricName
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
    label_first: list[int | str] = field(default_factory=list)
    backbones: BackboneFindings | None = None
    test: TestScore | None = None
    notices: list[str]
    data: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)


def judge(outcome: Outcome, scorer: Scorer, examples: Examples, margin: float) -> Findings:
    mix, sign = outcome.recommended, scorer.metric.sign
    fitted, expected = scorer.score(mix.fitted), scorer.score(mix.held_out)
    # Leaving a row out of the weights corrects for optimism, so it never improves the score.
    expected = fitted if sign * (expected - fitted) > 0 else expected
    draws = scorer.draws(scorer.rounds(mix.held_out), scorer.groups)
    trivial = scorer.trivial(len(scorer.labels))[None]
    findings = Findings(
        recommended=outcome.name_of(mix),
        task="classification" if examples.classes else "regression",
        metric=scorer.name,
        margin=margin,
        score=expected,
        score_interval=around(expected, draws, scorer),
        cross_validated_score=fitted,
        baseline_score=scorer.score(outcome.baseline.held_out),
        trivial_score=scorer.trivial_score(scorer.labels),
        beats_trivial=contrast(mix.held_out, trivial, scorer.labels, scorer.groups).is_better,
        blend=mix.weights,
        labelled_rows=len(scorer.labels),
        source_rows=int((~examples.is_target).sum()),
        source_is_telling=outcome.source_p_value <= TO_BE_USED,
        notices=examples.notices,
    )
    if not outcome.transfer:
        return findings
    # A source that only repeats the target's rows differs from the baseline by chance alone.
    source = examples.groups[examples.source]
    is_copy = 0 < len(source) <= len(scorer.labels) and np.isin(source, scorer.groups).all()
    can_tell = len(scorer.labels) >= FEWEST_FOR_A_VERDICT and not is_copy
    if can_tell and outcome.hurts and (pair := _helped_learner(outcome, scorer)):
        notice = (
            f"The source is of use, as {pair[0]} clearly beats {pair[1]}. But another learner "
            "does better still without it, so the model leaves it out."
        )
        compared, notices = outcome.name_of(outcome.transfer), [*findings.notices, notice]
        return replace(findings, verdict="equivalent", compared=compared, notices=notices)
    return _with_contrast(findings, outcome, scorer, can_tell)


def _helped_learner(outcome: Outcome, scorer: Scorer) -> tuple[str, str] | None:
    """A transfer method that far outdoes its own baseline. The source is then not the harm."""
    if outcome.source_p_value > TO_BE_CREDITED:
        return None
    others = (name for name in outcome.answers if not outcome.is_baseline(name))
    transfer = [name for name in others if not outcome.candidates[name].is_source_alone]
    for pair in product(transfer, outcome.baselines):
        ours, theirs = (outcome.candidates[name].features_and_learner for name in pair)
        if ours == theirs:
            own, other = (outcome.answers[name] for name in pair)
            if contrast(own, other, scorer.labels, scorer.groups).interval[0] > LARGE_GAIN:
                return pair
    return None


def _with_contrast(
    findings: Findings, outcome: Outcome, scorer: Scorer, can_tell: bool
) -> Findings:
    assert outcome.transfer
    mix, without, rows = (
        outcome.everything,
        outcome.baseline.held_out,
        (scorer.labels, scorer.groups),
    )
    found = contrast(mix.held_out, without, *rows)
    word: verdicts.Outcome = "inconclusive"
    # A blend with the baselines in it can hide a harmful source, so harm is judged without them.
    if outcome.hurts and can_tell:
        word, mix = "hurts", outcome.transfer
        found = contrast(mix.held_out, without, *rows)
    elif can_tell and found.is_better and outcome.source_p_value <= TO_BE_CREDITED:
        word = "helps"
    share, (low, high) = found.gain, found.interval
    gain, ends = _gain_in_the_metric(mix.held_out, without, scorer, (low, high))
    is_small = -findings.margin < ends[0] and ends[1] < findings.margin and high < LARGE_GAIN
    if word == "inconclusive" and is_small:
        word = "equivalent"
    more = further_labels(Verdict(share, (low, high), word), LARGE_GAIN, len(scorer.labels))
    return replace(
        findings,
        verdict=word,
        gain=gain,
        interval=ends,
        compared=outcome.name_of(outcome.transfer),
        more_labels=more,
        loss_gain=share,
        loss_gain_interval=[low, high],
    )


def _gain_in_the_metric(
    ours: np.ndarray, theirs: np.ndarray, scorer: Scorer, of_loss: tuple[float, float]
) -> tuple[float, list[float]]:
    sign, baseline = scorer.metric.sign, scorer.score(theirs)
    gain = sign * (scorer.score(ours) - baseline)
    if scorer.name == "rmse":  # it is the loss's own root
        return gain, [baseline * (1 - (1 - share) ** 0.5) for share in of_loss]
    own, other = (scorer.draws(scorer.rounds(a), scorer.groups) for a in (ours, theirs))
    low, high = interval(sign * (own - other))
    least = scorer.least_doubt
    return gain, [min(low, gain - least), max(high, gain + least)]


def around(score: float, draws: np.ndarray, scorer: Scorer) -> list[float]:
    low, high = interval(draws)
    return [max(min(low, score - scorer.least_doubt), 0.0), max(high, score)]
