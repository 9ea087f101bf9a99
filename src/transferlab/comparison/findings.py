"""The answer to "does transfer help me?".

One question is asked, on a smooth loss for each row: does the blend that may use the source have a
lower loss than that of the same features and learners without it?
"""

from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np

from transferlab.comparison.gate import TO_BE_CREDITED, TO_BE_USED
from transferlab.comparison.leaks import Leak
from transferlab.comparison.outcome import Outcome, Rivals, features_and_learners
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
    """In days, or as the column counts. It is negative if time was made to run backward."""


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


@dataclass(frozen=True)
class Effect:
    """What one thing to learn from adds. The keys mean what they do in `Findings`."""

    baseline_score: float
    verdict: verdicts.Outcome = "inconclusive"
    gain: float = 0.0
    interval: list[float] = field(default_factory=lambda: [0.0, 0.0])
    loss_gain: float = 0.0
    loss_gain_interval: list[float] = field(default_factory=lambda: [0.0, 0.0])
    compared: str | None = None
    more_labels: int | None = None
    is_solved: bool = False


@dataclass(frozen=True, kw_only=True)
class RelatedEffect(Effect):
    labels: list[str]
    rows: int
    """Those that have only related labels."""
    used: bool


@dataclass(frozen=True, kw_only=True)
class NamesEffect(Effect):
    used: bool


@dataclass(frozen=True)
class RoundScore:
    labels: int
    score: float


@dataclass(frozen=True)
class Rounds:
    """What the rounds of labelling have brought."""

    curve: list[RoundScore]
    random_rows: int
    """The labelled rows that were not chosen by a model."""
    changed: float | None
    """The share of the new rows' predictions that the curve's last step changed."""
    more_labels_pay: bool | None
    """None if that step cannot tell."""


@dataclass(frozen=True)
class DoubtedLabel:
    where: str
    label: str
    predicted: str


@dataclass(frozen=True, kw_only=True)
class CommonFindings:
    """The keys of every verdict.json."""

    format: int = VERDICT_FORMAT
    verdict: str
    recommended: str
    score: float | None
    gain: float | None
    task: str
    metric: str
    positive: str | None = None
    labelled_rows: int = 0
    source_rows: int
    leaks: list[Leak] = field(default_factory=list)
    label_first: list[int | str] = field(default_factory=list)
    backbones: BackboneFindings | None = None
    test: TestScore | None = None
    notices: list[str]
    data: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Findings(CommonFindings):
    """Scores and gains are in the metric, and the loss's gain is a share of it."""

    verdict: verdicts.Outcome = "inconclusive"
    score: float
    gain: float = 0.0
    interval: list[float] = field(default_factory=lambda: [0.0, 0.0])
    compared: str | None = None
    more_labels: int | None = None
    is_solved: bool = False
    """Whether the classes are told apart almost perfectly, with transfer and without."""
    margin: float
    validation: ValidationScheme = field(default_factory=ValidationScheme)
    score_interval: list[float]
    interpolation: InterpolationScore | None = None
    cross_validated_score: float
    baseline_score: float
    trivial_score: float
    beats_trivial: bool
    loss_gain: float = 0.0
    loss_gain_interval: list[float] = field(default_factory=lambda: [0.0, 0.0])
    blend: dict[str, float]
    source_is_telling: bool
    source_is_used: bool
    sources: list[SourceVerdict] = field(default_factory=list)
    related: RelatedEffect | None = None
    names: NamesEffect | None = None
    rounds: Rounds | None = None
    second_look: list[DoubtedLabel] = field(default_factory=list)
    labels: "dict[str, Findings]" = field(default_factory=dict)
    """With several, each one's own findings. The other keys are then about the first."""


@dataclass(frozen=True, kw_only=True)
class UnscoredFindings(CommonFindings):
    """Where no score can be given."""

    verdict: Literal["unknown"] = "unknown"
    score: None = None
    gain: None = None
    unlabelled_rows: int
    names_alone: TestScore | None = None
    """On the labelled rows, of a model that has seen none of their labels."""
    labels: "dict[str, UnscoredFindings]" = field(default_factory=dict)


def task_of(dataset: Dataset) -> str:
    return {"classes": "classification", "tags": "tags"}.get(dataset.target.kind, "regression")


def judge(outcome: Outcome, dataset: Dataset, margin: float, sources: int = 1) -> Findings:
    """`sources` is how many the data set's were chosen from. The best of many may be lucky."""
    blend, scorer = outcome.recommended, outcome.scorer
    labelled, notices = dataset.labelled, list(dataset.notices)
    can_tell, related = len(labelled) >= FEWEST_FOR_A_VERDICT and scorer.labels_vary, None
    # A source that only repeats the target's rows differs from the baseline by chance alone.
    source = dataset.groups[dataset.source]
    is_copy = 0 < len(source) <= len(labelled) and np.isin(source, dataset.groups[labelled]).all()
    effect = _effect(
        outcome.source, outcome, margin, can_tell and not is_copy, len(labelled), sources
    )
    if effect.verdict == "hurts" and (pair := _helped_learner(outcome)):
        notices.append(
            f"The source is of use, as {pair[0]} clearly beats {pair[1]}. But another learner "
            "does better still without it, so the model leaves it out."
        )
        effect = Effect(effect.baseline_score, "equivalent", compared=effect.compared)
    if outcome.related:
        own = _effect(outcome.related, outcome, margin, can_tell, len(labelled))
        effect = own if outcome.main is outcome.related else effect
        names, rows = [target.name for target in dataset.targets[1:]], len(dataset.auxiliary)
        related = RelatedEffect(**vars(own), labels=names, rows=rows, used=outcome.uses("related"))
    by_names = None
    if outcome.names:
        own = _effect(outcome.names, outcome, margin, can_tell, len(labelled))
        by_names = NamesEffect(**vars(own), used=outcome.uses("names"))
    through_related = (
        outcome.uses("related") and dataset.has_related_label[~dataset.is_target].any()
    )
    return Findings(
        **vars(effect),
        recommended=outcome.name_of(blend),
        task=task_of(dataset),
        metric=scorer.name,
        margin=margin,
        score=outcome.expected.score,
        score_interval=outcome.expected.interval,
        cross_validated_score=scorer.score(blend.fitted),
        trivial_score=scorer.trivial_score,
        beats_trivial=scorer.beats_trivial(blend.held_out),
        blend=blend.weights,
        labelled_rows=len(labelled),
        source_rows=int((~dataset.is_target).sum()),
        source_is_telling=outcome.source.p_value <= TO_BE_USED,
        source_is_used=outcome.uses("source") or bool(through_related),
        related=related,
        names=by_names,
        notices=notices,
    )


def _helped_learner(outcome: Outcome) -> tuple[str, str] | None:
    """A transfer method that far outdoes its own baseline. The source is then not the harm."""
    if outcome.source.p_value > TO_BE_CREDITED:
        return None
    others = (name for name in outcome.predictions if name not in outcome.baselines)
    transfer = [
        name
        for name in others
        if outcome.methods[name].teacher in (None, "source")
        and not outcome.methods[name].is_source_alone
    ]
    for pair in product(transfer, outcome.baselines):
        if len({features_and_learners(outcome.methods[name]) for name in pair}) == 1:
            found = outcome.scorer.contrast(*(outcome.predictions[name] for name in pair))
            if found.interval and found.interval[0] > LARGE_GAIN:
                return pair
    return None


def _effect(
    rivals: Rivals, outcome: Outcome, margin: float, can_tell: bool, labels: int, among: int = 1
) -> Effect:
    scorer, without = outcome.scorer, rivals.baseline.held_out
    if not rivals.transfer:
        return Effect(scorer.score(without))
    # A blend with the baselines in it can hide a harmful source, so harm is judged without them.
    hurts = rivals.hurts and can_tell
    ours = (rivals.transfer if hurts else rivals.everything).held_out
    found = scorer.contrast(ours, without)
    assert found.interval
    gain, ends = _gain_in_the_metric(ours, without, scorer, found.interval)
    word: verdicts.Outcome = "inconclusive"
    if hurts:
        word = "hurts"
    elif can_tell and found.outcome == "helps" and rivals.p_value <= TO_BE_CREDITED / among:
        # It may only have lifted a weak learner to where another is without it.
        others = map(scorer.loss, (rivals.best_without.held_out, scorer.trivials))
        word = "helps" if scorer.loss(outcome.recommended.held_out) < min(others) else word
    elif max(-ends[0], ends[1]) < margin and found.interval[1] < LARGE_GAIN:
        # On labels that are all alike every model does well, with the source or without.
        word = "equivalent" if scorer.labels_vary else word
    more, is_solved = None, can_tell and scorer.is_solved(ours, without)
    is_open = word == found.outcome == "inconclusive" and not is_solved
    if is_open and abs(found.gain) >= GAIN_WORTH_SETTLING:
        # Twice what makes the interval just reach zero, which would settle it only half the time.
        more = further_labels(Verdict(found.gain / 2**0.5, found.interval, word), 0, labels)
        more = more if more and more <= MOST_TIMES_THE_LABELS * labels else None
    compared, of_loss = outcome.name_of(rivals.transfer), list(found.interval)
    baseline = scorer.score(without)
    return Effect(baseline, word, gain, ends, found.gain, of_loss, compared, more, is_solved)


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
