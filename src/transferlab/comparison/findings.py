"""The answer to "does transfer help me?".

One question is asked, on a smooth loss for each row: does the blend that may use the source have a
lower loss than that of the same features and learners without it?
"""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np

from transferlab.comparison.gate import TO_BE_CREDITED, TO_BE_USED
from transferlab.comparison.leaks import Leak
from transferlab.comparison.outcome import Outcome, features_and_learners
from transferlab.comparison.scorer import Scorer, interval
from transferlab.datasets.dataset import Dataset
from transferlab.evaluation import verdicts
from transferlab.evaluation.verdicts import Verdict, further_labels

VERDICT_FORMAT = 1
# A gain of this share of the baseline's loss is not hidden by any margin.
LARGE_GAIN = 0.10
# With fewer, the losses' spread is itself too uncertain to show anything.
FEWEST_FOR_A_VERDICT = 10
# A gain shrinks as the labels grow, so a small one, or one that needs many more, is never settled.
GAIN_WORTH_SETTLING, MOST_TIMES_THE_LABELS = 0.05, 10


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


@dataclass(frozen=True)
class ValidationScheme:
    kind: Literal["random", "groups", "forward"] = "random"
    column: str | None = None
    horizon: float | None = None
    """In days, or as the column counts."""


@dataclass(frozen=True)
class InterpolationScore:
    """For new rows among the labelled times, or of the known groups."""

    score: float
    interval: list[float]


@dataclass(frozen=True)
class SourceVerdict:
    name: str
    verdict: verdicts.Outcome
    loss_gain: float
    used: bool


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
    positive: str | None = None
    margin: float
    validation: ValidationScheme = field(default_factory=ValidationScheme)
    score: float
    score_interval: list[float]
    interpolation: InterpolationScore | None = None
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
    source_is_used: bool
    sources: list[SourceVerdict] = field(default_factory=list)
    label_first: list[int | str] = field(default_factory=list)
    backbones: BackboneFindings | None = None
    test: TestScore | None = None
    notices: list[str]
    data: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)


def task_of(dataset: Dataset) -> str:
    return "classification" if dataset.target.is_categorical else "regression"


def judge(outcome: Outcome, dataset: Dataset, margin: float, sources: int = 1) -> Findings:
    """`sources` is how many the data set's were chosen from. The best of many may be lucky."""
    blend, scorer = outcome.recommended, outcome.scorer
    labelled = dataset.labelled
    findings = Findings(
        recommended=outcome.name_of(blend),
        task=task_of(dataset),
        metric=scorer.name,
        margin=margin,
        score=outcome.expected.score,
        score_interval=outcome.expected.interval,
        cross_validated_score=scorer.score(blend.fitted),
        baseline_score=scorer.score(outcome.baseline.held_out),
        trivial_score=scorer.trivial_score,
        beats_trivial=scorer.beats_trivial(blend.held_out),
        blend=blend.weights,
        labelled_rows=len(labelled),
        source_rows=int((~dataset.is_target).sum()),
        source_is_telling=outcome.source_p_value <= TO_BE_USED,
        source_is_used=not {*blend.weights} <= {*outcome.baselines},
        notices=list(dataset.notices),
    )
    if not outcome.transfer:
        return findings
    # A source that only repeats the target's rows differs from the baseline by chance alone.
    source = dataset.groups[dataset.source]
    is_copy = 0 < len(source) <= len(labelled) and np.isin(source, dataset.groups[labelled]).all()
    can_tell = len(labelled) >= FEWEST_FOR_A_VERDICT and scorer.labels_vary and not is_copy
    if can_tell and outcome.hurts and (pair := _helped_learner(outcome)):
        notice = (
            f"The source is of use, as {pair[0]} clearly beats {pair[1]}. But another learner "
            "does better still without it, so the model leaves it out."
        )
        compared, notices = outcome.name_of(outcome.transfer), [*findings.notices, notice]
        return replace(findings, verdict="equivalent", compared=compared, notices=notices)
    return _with_contrast(findings, outcome, can_tell, sources)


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


def _with_contrast(findings: Findings, outcome: Outcome, can_tell: bool, sources: int) -> Findings:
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
    elif (
        can_tell and found.outcome == "helps" and outcome.source_p_value <= TO_BE_CREDITED / sources
    ):
        # It may only have lifted a weak learner to where another is without it.
        word = "helps" if _beats_every_rival(outcome) else "inconclusive"
    elif max(-ends[0], ends[1]) < findings.margin and found.interval[1] < LARGE_GAIN:
        word = "equivalent"
    more = None
    if word == "inconclusive" and found.outcome == word and abs(found.gain) >= GAIN_WORTH_SETTLING:
        # Twice what makes the interval just reach zero, which would settle it only half the time.
        labels = findings.labelled_rows
        more = further_labels(Verdict(found.gain / 2**0.5, found.interval, word), 0, labels)
        more = more if more and more <= MOST_TIMES_THE_LABELS * labels else None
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


def _beats_every_rival(outcome: Outcome) -> bool:
    loss, rivals = outcome.scorer.loss, (outcome.alone.held_out, outcome.scorer.trivials)
    return loss(outcome.recommended.held_out) < min(map(loss, rivals))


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
