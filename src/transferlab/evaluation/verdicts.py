"""Does a method beat the baseline? A paired gain, its interval and one of four words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri, stdtrit

Outcome = Literal["helps", "hurts", "equivalent", "inconclusive"]
CONFIDENCE = 0.95
LOWER_IS_BETTER = {"error", "rmse", "mae", "nme", "nmse", "failure", "loss"}


@dataclass(frozen=True)
class Verdict:
    gain: float
    """Positive when the method is better, whichever way the metric runs."""
    interval: tuple[float, float] | None
    """None where there is only one independent unit, such as one repeat."""
    outcome: Outcome


def sign_of(metric: str) -> int:
    """−1 if lower is better, as for `error`, `failure_rate` or `log_loss`; else 1."""
    return -1 if LOWER_IS_BETTER & set(metric.split("_")) else 1


def stored_score(score: float) -> float:
    """To six decimals, or to six digits in a unit so large that those would hold too few."""
    return round(float(score), 6) if abs(score) >= 1e-3 else float(f"{score:.6g}")


def episode_reach(scores: np.ndarray) -> float:
    """Half the 95% interval of a mean over episodes, as few-shot papers give it."""
    if len(scores) < 2:
        return 0.0
    return float(ndtri((1 + CONFIDENCE) / 2) * np.std(scores, ddof=1) / len(scores) ** 0.5)


def jackknife(losses: np.ndarray, units: np.ndarray, count: int, root: bool = False) -> np.ndarray:
    """Each independent unit's effect on a test set's mean loss, or on the `root` of that.

    `units` gives each test row a number below `count`, which related rows share. A unit with no
    test row gets NaN. The squared effects sum to the score's variance, and the difference of two
    methods' effects is the effect on their paired gain.
    """
    sizes, sums = np.bincount(units, minlength=count), np.bincount(units, losses, count)
    effects, tested = np.full(count, np.nan), np.flatnonzero(sizes)
    if len(tested) > 1:
        left_out = (sums.sum() - sums[tested]) / (len(losses) - sizes[tested])
        left_out = np.sqrt(left_out) if root else left_out
        effects[tested] = (left_out.mean() - left_out) * (1 - 1 / len(tested)) ** 0.5
    return effects


def judge(
    gains: np.ndarray,
    margin: float,
    comparisons: int = 1,
    resolution: float = 0.0,
    test_to_train: float = 0.0,
    episode_gains: np.ndarray | None = None,
    unit_effects: Sequence[np.ndarray] = (),
) -> Verdict:
    """Judge paired gains, one for each repeat or fold.

    `comparisons` is how many methods face the baseline; the interval is widened for them
    (Bonferroni). `resolution` is what one test row adds to a score. `test_to_train` is the ratio
    of a fold's test rows to its *target* training rows, for overlapping folds (Nadeau and
    Bengio 2003). `episode_gains` adds the uncertainty of episodes that all repeats share.

    Where repeats are only seeds on one test set, its rows are the sample. `unit_effects` then has
    their `jackknife` effects on the gain, as (seeds, units) for each task that the gain sums over.
    One seed is enough, and further ones can only add variance.
    """
    gain, parts = float(np.mean(gains)), []
    units = min((int(np.isfinite(task).sum(axis=1).min()) for task in unit_effects), default=None)
    if (len(gains) if units is None else units) < 2:
        return Verdict(gain, None, "inconclusive")
    if len(gains) > 1:
        parts.append(((1 / len(gains) + test_to_train) * np.var(gains, ddof=1), len(gains) - 1))
    if units:
        # Tasks may share their target, so a unit's effects on them are added before squaring.
        total = np.zeros((len(gains), max(task.shape[1] for task in unit_effects)))
        for task in unit_effects:
            total[:, : task.shape[1]] += np.nan_to_num(task)
        parts.append(((total**2).sum(axis=1).mean(), units - 1))
    if episode_gains is not None and len(episode_gains) > 1:
        parts.append((np.var(episode_gains, ddof=1) / len(episode_gains), len(episode_gains) - 1))
    variance = sum(part for part, _ in parts)
    tail = (1 - CONFIDENCE) / comparisons
    reach = 0.0
    if variance > 1e-24:
        freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)  # Satterthwaite
        reach = float(stdtrit(freedom, 1 - tail / 2) * variance**0.5)
    # Zero variance is not certainty: n rows without a disagreement allow a rate of −ln(tail)/n.
    reach = max(reach, -np.log(tail) * resolution)
    if not reach:
        return Verdict(gain, None, "inconclusive")
    interval = (float(gain - reach), float(gain + reach))
    return Verdict(gain, interval, outcome(interval, margin))


def outcome(interval: tuple[float, float], margin: float) -> Outcome:
    low, high = interval
    if -margin < low and high < margin:
        return "equivalent"
    return "helps" if low > 0 else "hurts" if high < 0 else "inconclusive"


def further_labels(verdict: Verdict, margin: float, labels: int) -> int | None:
    """Roughly how many more would settle an inconclusive verdict, if the gain stayed as it is.

    An interval narrows with the square root of the number of labels.
    """
    if verdict.outcome != "inconclusive" or verdict.interval is None:
        return None
    reach = (verdict.interval[1] - verdict.interval[0]) / 2
    enough = max(abs(verdict.gain), margin - abs(verdict.gain))
    more = max(1.0, labels * ((reach / enough) ** 2 - 1))
    step = 10 ** max(1, math.floor(math.log10(more)) - 1)
    return int(math.ceil(more / step) * step)
