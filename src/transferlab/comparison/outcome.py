"""From the methods' out-of-fold scores to the blend that is recommended, and its rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from transferlab.comparison.blending import Stack, stack
from transferlab.comparison.cross_validation import CrossValidate, out_of_fold, uses_source
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.targets.target import Calibration
from transferlab.errors import TransferlabError
from transferlab.jobs import Context, Job
from transferlab.methods.diagnostics import agreement_p_value
from transferlab.model.method import Method
from transferlab.options import BASELINE, MethodOptions

# The source's p-value against chance: to enter the blend, and to be credited with a gain.
TO_BE_USED, TO_BE_CREDITED = 0.05, 0.02
# Once the source has earned its place, the prior weight of a baseline.
PRIOR_OF_A_BASELINE = 0.1


@dataclass(frozen=True)
class Outcome:
    scorer: Scorer
    methods: dict[str, Method[MethodOptions]]
    declined: dict[str, str]
    not_saved: dict[str, str]
    calibrations: dict[str, Calibration]
    predictions: dict[str, np.ndarray]
    """For each method that ran, out of fold."""
    baselines: list[str]
    """Those of them that use no transfer."""
    recommended: Stack
    baseline: Stack
    """Of the transfer methods' features and learners, without transfer."""
    transfer: Stack | None
    """Of the transfer methods only. None if there is nothing to compare."""
    everything: Stack
    """Of the methods in `baseline` and in `transfer` together."""
    hurts: bool
    source_p_value: float

    def name_of(self, blend: Stack) -> str:
        if len(blend.weights) == 1:
            return next(iter(blend.weights))
        return f"{BASELINE}-blend" if {*blend.weights} <= {*self.baselines} else "blend"


class Weigh(Job[Outcome]):
    """With several methods and few labels, one of them wins by luck.

    So a method that uses the source enters the blend only if a model of the source alone beats
    chance on the target, and such methods do not clearly hurt. This is the remedy for negative
    transfer.
    """

    stage = "fit"

    data: Job[Dataset]
    evaluations: Sequence[CrossValidate]
    metric: str | None
    expected_weights: Mapping[str, float]

    def run(self, context: Context) -> Outcome:
        dataset, tried = context.result(self.data), out_of_fold(context, self.evaluations)
        methods = {job.method.name: job.method for job in self.evaluations}
        ran = {name: found for name, found in tried.items() if not found.declined}
        if BASELINE not in ran:
            raise TransferlabError(f"{BASELINE} declined this data: {tried[BASELINE].declined}")
        scorer = Scorer.of(dataset, self.metric, ran[BASELINE])
        calibrations = {name: scorer.calibration(found) for name, found in ran.items()}
        predictions = {name: calibrations[name].predictions(ran[name].scores) for name in ran}

        # With none listed, no method takes source rows. One that declined has shown nothing.
        p_value = float(any(method.is_source_alone for method in methods.values()))
        if probes := [scorer.by_row(ran[n].scores) for n in ran if methods[n].is_source_alone]:
            labels, units = scorer.labels[scorer.first], scorer.units[scorer.first]
            p_value = agreement_p_value(probes, labels, dataset.target, generator("source"), units)
        has_source = not dataset.is_target.all()
        transfer = [
            name for name in ran if _transfers(methods[name], methods[BASELINE], has_source)
        ]
        baselines = [name for name in ran if name not in transfer]
        # The source's own model only tests the source, unless nothing else uses it.
        transfer = [name for name in transfer if not methods[name].is_source_alone] or transfer
        # A small network that was trained on the source has no counterpart that was not.
        alike = [name for name in transfer if methods[name].features != "source"]
        priors = {name: 1.0 if name in alike else PRIOR_OF_A_BASELINE for name in ran}
        priors |= self.expected_weights

        @cache
        def blend(*names: str) -> Stack:
            return stack(predictions, {name: priors[name] for name in names}, scorer)

        against = _counterparts([methods[n] for n in alike], [methods[n] for n in baselines])
        everything = blend(*against, *(alike or transfer))
        with_transfer = blend(*alike) if alike else everything
        harm = scorer.contrast(with_transfer.held_out, blend(*against).held_out)
        hurts = bool(alike) and harm.outcome == "hurts"
        allowed = baselines + transfer * (p_value <= TO_BE_USED and not hurts)
        if not (savable := [name for name in allowed if not ran[name].not_saved]):
            raise TransferlabError(f"{BASELINE} cannot be saved: {ran[BASELINE].not_saved}")
        return Outcome(
            scorer,
            methods,
            {name: found.declined for name, found in tried.items() if found.declined},
            {name: found.not_saved for name, found in tried.items() if found.not_saved},
            calibrations,
            predictions,
            baselines,
            blend(*savable),
            blend(*against),
            with_transfer if transfer else None,
            everything,
            hurts,
            p_value,
        )


def features_and_learners(method: Method[MethodOptions]) -> tuple[str, frozenset[str]]:
    """Two methods that agree in this differ only in what they do with the source."""
    return method.features, frozenset(map(repr, method.learners))


def _counterparts(
    transfer: Sequence[Method[MethodOptions]], baselines: Sequence[Method[MethodOptions]]
) -> list[str]:
    """The baselines with those methods' features and learners; all of them, if one has none.

    Against any other, a better or a worse learner would pass for the source's doing.
    """
    wanted = set(map(features_and_learners, transfer))
    found = [method for method in baselines if features_and_learners(method) in wanted]
    is_complete = wanted == set(map(features_and_learners, found))
    return [method.name for method in (found if found and is_complete else baselines)]


def _transfers(
    method: Method[MethodOptions], baseline: Method[MethodOptions], has_source: bool
) -> bool:
    """For images with no source, what can transfer is a backbone's pretraining."""
    if has_source:
        return uses_source(method) and method is not baseline
    return method.features == "backbone" != baseline.features
