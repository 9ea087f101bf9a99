"""Rounds of labelling: a fair score on chosen rows, doubtful labels, and what each brought."""

from dataclasses import replace

import numpy as np

from transferlab.comparison.findings import Findings, Rounds, RoundScore
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.replay import EarlierRounds
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.targets.target import Target

# Beside a random row of the same uncertainty, a chosen one counts this much in a score.
CHOSEN_WEIGHT = 0.5
# Typical rows are easier than the model thinks. So its own belief about the new rows makes up this
# part of the score, times the share of the labels that were chosen.
OWN_BELIEF, BELIEVED_ROWS = 0.4, 10_000
ROWS_IN_A_STRATUM, MOST_STRATA = 15, 4
# Labels have stopped paying if their last step changed so few predictions, or saved so little loss.
FEW_CHANGES, SMALL_GAIN = 0.02, 0.03
# The first labels are of typical rows, which may only confirm what the model knew.
FEWEST_TO_STOP = 30
# A label is doubted if the model, without it, finds it so many times less likely than another.
DOUBTED_ODDS, MOST_DOUBTED = 20, 10


def as_if_random(scorer: Scorer, dataset: Dataset, held_out: np.ndarray, new: np.ndarray) -> Scorer:
    """With weights under which the labelled rows stand for the new ones (post-stratification).

    The strata go by how sure the model is: of the labelled rows when they were `held_out`, and of
    the `new` rows. Chosen rows may differ in other ways too, and so count less than random ones.
    """
    weights = np.where(np.isin(scorer.tested.rows, dataset.chosen), CHOSEN_WEIGHT, 1)
    if scorer.target.probability_names:
        sure, count = certainty(new, dataset), weights.sum() / len(np.unique(scorer.tested.rounds))
        strata = int(np.clip(count // ROWS_IN_A_STRATUM, 2, MOST_STRATA))
        edges = np.quantile(sure, np.arange(1, strata) / strata)
        wanted, own = (np.searchsorted(edges, one) for one in (sure, certainty(held_out, dataset)))
        # With a row more in each, so that no lone row stands for a whole stratum.
        sizes = np.bincount(own, weights, strata) * count / weights.sum() + 1
        weights = weights * (np.bincount(wanted, minlength=strata) / sizes)[own]
    return replace(scorer, row_weights=scorer.row_weights * weights / weights.mean())


def _believed(target: Target, metric: str, predictions: np.ndarray) -> float:
    """The score, if the labels fell as the probabilities say."""
    random = generator("belief")
    predictions = predictions[random.integers(len(predictions), size=BELIEVED_ROWS)]
    labels = (random.random(predictions.shape) < predictions) * 1.0
    if target.is_categorical:
        labels = (predictions.cumsum(axis=1) >= random.random((BELIEVED_ROWS, 1))).argmax(axis=1)
    return target.score(metric, predictions, labels)


def certainty(predictions: np.ndarray, dataset: Dataset) -> np.ndarray:
    """From 0 to 1: the margin between the two likeliest classes, or the closest call on a tag."""
    if not dataset.target.is_categorical:
        return np.asarray(np.abs(2 * predictions - 1).min(axis=1))
    second, first = np.partition(predictions, -2, axis=1)[:, -2:].T
    return np.asarray(first - second)


def doubted(outcome: Outcome) -> list[tuple[int, int]]:
    """Rows whose class looks wrong, the likeliest slip first, each with the model's class."""
    scorer = outcome.scorer
    if not scorer.target.is_categorical:
        return []
    predictions, labels = scorer.by_row(outcome.recommended.held_out), scorer.labels[scorer.first]
    best = predictions.max(axis=1)
    odds = best / (predictions[np.arange(len(labels)), labels] + 1e-12)
    # A class's only example cannot be recognised once it is held out, unless by its name.
    can_tell = (np.bincount(labels)[labels] > 1) | outcome.uses("names")
    order = np.argsort(-odds, kind="stable")
    order = order[((odds > DOUBTED_ODDS) & (best > 0.7) & can_tell)[order]][:MOST_DOUBTED]
    rows = scorer.tested.rows[scorer.first]
    return [(int(rows[n]), int(predictions[n].argmax())) for n in order]


def after_rounds(
    found: Findings, outcome: Outcome, dataset: Dataset, earlier: EarlierRounds, new: np.ndarray
) -> Findings:
    """With the score to expect on the `new` rows, which are given by their predictions."""
    blend, target, scorer = outcome.recommended, outcome.expected.target, outcome.scorer
    most = 1 if scorer.metric.sign > 0 else np.inf
    if len(dataset.chosen) and len(new):
        unweighted = scorer.score(blend.held_out, target)
        scorer = as_if_random(scorer, dataset, blend.held_out, new)
        score = scorer.score(blend.held_out, target)
        ends = scorer.around(score, blend.held_out, target)
        if found.validation.kind != "random":  # its interval is of a further period or groups
            shift = score - unweighted
            score, ends = found.score + shift, [end + shift for end in found.score_interval]
        if target.probability_names:
            share = OWN_BELIEF * len(dataset.chosen) / len(dataset.labelled)
            believed = np.nan_to_num(_believed(target, scorer.name, new), nan=score)
            score += (move := share * (believed - score))
            # The belief is no further evidence, so it only ever widens the interval.
            ends = [ends[0] + min(move, 0), ends[1] + max(move, 0)]
        score, *ends = np.clip([score, *ends], 0, most).tolist()
        found = replace(found, score=score, score_interval=ends, trivial_score=scorer.trivial_score)
    scorer, count = scorer.where(scorer.tested.rounds == 0), len(dataset.labelled)
    scores = {size: scorer.score(one, target) for size, one in earlier.held_out.items()}
    # The steps are measured on the same rows, and the last point is the score to expect.
    gains = {size: scores[count] - score for size, score in scores.items()}
    if scorer.name == "accuracy" and earlier.previous is not None and earlier.changed is not None:
        # Chosen rows gain more than others. New ones gain only where their prediction changed.
        last = gains[earlier.previous]
        excess = last - np.clip(last, -earlier.changed, earlier.changed)
        gains = {size: gain - excess * (size < count) for size, gain in gains.items()}
    curve = [
        RoundScore(size, float(np.clip(found.score - gain, 0, most)))
        for size, gain in gains.items()
    ]
    pays = None
    if earlier.previous is not None:
        step = scorer.contrast(earlier.held_out[count], earlier.held_out[earlier.previous])
        is_small = bool(step.interval and step.interval[1] < SMALL_GAIN)
        is_small |= earlier.changed is not None and earlier.changed < FEW_CHANGES
        if is_small and (count if earlier.changed == 0 else earlier.previous) >= FEWEST_TO_STOP:
            pays = False
        elif step.outcome == "helps" and not is_small:
            pays = True
    return replace(found, rounds=Rounds(curve, count - len(dataset.chosen), earlier.changed, pays))
