"""With no target label: the source chooses the features and the learner, and the model adapts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.calibrating import calibrate
from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Fold, Folding, in_class_order
from transferlab.comparison.outcome import least_answer
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.question import Question
from transferlab.comparison.refit import finished_model
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.trial import Trial, why_not_saved
from transferlab.datasets.sampling import generator
from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.evaluation.metrics import row_losses
from transferlab.methods.adaptation.shares import estimate_shares
from transferlab.methods.problem import Declined
from transferlab.model.blend import Blend, Calibration, Member
from transferlab.model.model import Model
from transferlab.model.recipe import Fitted

# Where the new rows are few, the source's class shares steady theirs as so many rows would.
SOURCE_ROWS_WORTH = 20
MOST_ROWS_FOR_A_SPREAD = 2000


def source_sample(examples: Examples, folding: Folding, embedded: np.ndarray | None) -> Examples:
    """With labels only for the source rows to cross-validate on: the same for all features."""
    rows = examples.source if embedded is None else np.intersect1d(examples.source, embedded)
    rows = in_class_order(examples, rows, generator("scored source rows"))
    has_label = np.zeros(len(examples.labels), bool)
    has_label[rows[: folding.source_rows(examples)]] = True
    if len(np.unique(examples.groups[has_label])) < 2:
        raise TransferlabError(
            "too few source rows are left; raise `embedded_characters` and `source_limit`"
        )
    return replace(examples, has_label=has_label)


@dataclass(frozen=True)
class SourceScores:
    """How the methods do on the source itself, before any adapting."""

    scorer: Scorer
    methods: Sequence[tuple[Candidate, Candidate]]
    """Each with `source-only` on its features and learner, by that one's loss, the least first."""
    calibrations: Mapping[str, Calibration]
    answers: Mapping[str, np.ndarray]
    """Held out. Both of these go by the name of a method's `source-only`."""

    @classmethod
    def of(
        cls,
        methods: Sequence[tuple[Candidate, Candidate]],
        trials: Mapping[str, Trial],
        scorer: Scorer,
    ) -> "SourceScores":
        ran = {name: trial for name, trial in trials.items() if not trial.declined}
        if not ran:
            name, trial = next(iter(trials.items()))
            raise TransferlabError(f"{name} declined this data: {trial.declined}")
        calibrations = {
            n: calibrate(t.scores, scorer.labels, t.is_calibrated) for n, t in ran.items()
        }
        answers = {name: calibrations[name].answers(trial.scores) for name, trial in ran.items()}
        ranked = sorted(
            (pair for pair in methods if pair[1].name in ran),
            key=lambda pair: row_losses(answers[pair[1].name], scorer.labels).mean(),
        )
        return cls(scorer, ranked, calibrations, answers)

    def before_adapting(self, method: str) -> Candidate:
        return next(plain for candidate, plain in self.methods if candidate.name == method)


@dataclass(frozen=True)
class Adaptation:
    """What adapting did, beside the model."""

    unadapted_answers: np.ndarray
    """The source's own model's probabilities or numbers for the new rows."""
    unadapted: np.ndarray
    """What it predicts for each: a class's index, or a number."""
    class_shares: np.ndarray
    """(classes, 2): the `estimates` of each one's `ClassShare`."""
    notices: list[str]


def adapt(
    question: Question, prepared: PreparedData, scores: SourceScores, white: float
) -> tuple[Model, Adaptation]:
    """By the first of the methods that can be fitted and saved."""
    examples, scorer, notices = prepared.examples, scores.scorer, list[str]()
    candidate, plain, adapted = _first_to_fit(prepared, scores, notices)
    unadapted = prepared.fitters[plain.features].fit(plain, Fold.of_everything(examples))
    calibration, held_out = scores.calibrations[plain.name], scores.answers[plain.name]
    cases = prepared.cases(examples.new)

    def blend(fitted: Fitted, calibration: Calibration) -> Blend:
        member = Member(candidate.features, fitted.portable(), calibration, 1.0)
        return Blend([member], least_answer(examples))

    def spread(fitted: Fitted) -> float:
        rows = generator("spread").permutation(examples.new)[:MOST_ROWS_FOR_A_SPREAD]
        found = fitted.scores(prepared.fitters[plain.features].counts.rows(rows))
        return float((found - found.mean(axis=1, keepdims=True)).std(axis=0).mean())

    def model(fitted: Fitted) -> Model:
        # A model that has learnt from its own guesses is surer, but has no more reason to be. And
        # the calibration's pull toward the source's common classes would undo the adapting.
        sureness = spread(fitted) / usual if (usual := spread(unadapted)) else 1
        made = blend(fitted, Calibration(calibration.scale / (sureness or 1)))
        found = finished_model(question, prepared, candidate.name, made, held_out, scorer, white)
        if not examples.classes:
            return found
        answers = made.answers(cases)[0]
        shares = answers.sum(axis=0) + SOURCE_ROWS_WORTH * scorer.shares
        return replace(found, preferences=scorer.preferences(answers, shares / shares.sum()))

    answers = blend(unadapted, calibration).answers(cases)[0]
    decided, shares = answers[:, 0], np.empty(0)
    if examples.classes:
        source_model = model(unadapted)
        decided = source_model.decide(source_model.blend.answers(cases)[0])
        likeliest = estimate_shares(held_out.reshape(-1, examples.classes), answers)
        shares = np.c_[likeliest, answers.mean(axis=0)]
    return model(adapted), Adaptation(answers, decided, shares, notices)


def _first_to_fit(
    prepared: PreparedData, scores: SourceScores, notices: list[str]
) -> tuple[Candidate, Candidate, Fitted]:
    for candidate, plain in scores.methods:
        fitter = prepared.fitters[candidate.features]
        try:
            fitted = fitter.fit(candidate, Fold.of_everything(prepared.examples))
        except Declined as reason:
            notices.append(f"{candidate.name} declined this data: {reason}.")
            continue
        if not (why := why_not_saved(fitted)):
            return candidate, plain, fitted
        notices.append(f"{candidate.name} is not used: its model cannot be saved, since {why}.")
    raise TransferlabError(f"no method gave a model. {' '.join(notices)}")
