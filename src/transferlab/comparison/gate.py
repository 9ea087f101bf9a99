"""Whether methods that use the source may enter the blend.

With several methods and few labels, one of them wins by luck. So a model of the source alone is
first set against chance on the labelled rows. But those may be too few, or be just the rows on
which that model is unsure, and a source is not thrown out for failing a test that it cannot pass.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from transferlab.comparison.cross_validation import OutOfFold
from transferlab.comparison.preparation import Prepared
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.sampling import generator
from transferlab.evaluation.splitters import Split, in_strata, unrelated
from transferlab.model.lineup import AnyMethod

# The source's p-value against chance: to enter the blend, and to be credited with a gain.
TO_BE_USED, TO_BE_CREDITED = 0.05, 0.02
MOST_SOURCE_ROWS, HELD_OUT_SHARE = 2000, 0.25
# The share of the trivial loss that a source must save on its own rows, to have a rule at all.
LEAST_OWN_GAIN = 0.05
# A source is refuted if it falls this many standard errors short of half of what it promises.
SHORTFALL = 1.0


def is_unrefuted(
    prepared: Prepared,
    probes: Mapping[str, tuple[AnyMethod, OutOfFold]],
    scorer: Scorer,
    p_value: float,
) -> bool:
    """Whether the source has a rule that it could well share with the labels, for all they show.

    `probes` are the models of the source alone, with their scores for the labelled rows.
    """
    promised = [_promised_z(prepared, *probe, scorer) for probe in probes.values()]
    if not (strongest := [z for z in promised if z is not None]):
        return False
    return not scorer.labels_vary or bool(
        ndtri(1 - min(p_value, 0.999)) > max(strongest) / 2 - SHORTFALL
    )


def _promised_z(
    prepared: Prepared, method: AnyMethod, found: OutOfFold, scorer: Scorer
) -> float | None:
    """How far above chance it would be on the labelled rows, if its rule held there."""
    dataset, estimator = prepared.dataset, prepared.estimator(method)
    rows = dataset.source[estimator.features.usable[dataset.source]]
    rows = in_strata(dataset, rows, generator("gate"))[:MOST_SOURCE_ROWS]
    test = rows[int((1 - HELD_OUT_SHARE) * len(rows)) :]
    train = unrelated(dataset, rows[: -len(test)], test)
    if (
        len(np.unique(dataset.groups[test])) < 2
        or len(np.unique(dataset.labels[train], axis=0)) < 2
    ):
        return None
    own = estimator.out_of_fold(dataset, [Split(train, test, units=dataset.groups[test])])
    if own.declined:
        return None
    on_source = Scorer.of(dataset.with_labels_only(rows), scorer.name, own.tested)
    calibration = on_source.calibration(own)
    gain = on_source.contrast(
        predictions := calibration.predictions(own.scores), on_source.trivials
    )
    if gain.outcome != "helps" or gain.gain < LEAST_OWN_GAIN:
        return None
    target, labelled = scorer.target, scorer.by_row(calibration.predictions(found.scores))
    signal = labelled.var(axis=0).sum()
    if target.is_categorical:  # the variance of a label that is drawn by these probabilities
        noise = 1 - (labelled**2).sum(axis=1).mean()
    else:
        noise = on_source.loss(predictions)
    count = len(np.unique(dataset.groups[scorer.tested.rows]))
    return float(np.sqrt(count * max(target.width - 1, 1) * signal / (signal + noise + 1e-300)))
