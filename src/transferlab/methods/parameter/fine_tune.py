"""Train a network on the source, then go on with the target's labels (Yosinski et al. 2014)."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from transferlab.features.raw_inputs import WithRawInputs
from transferlab.methods.finetuning.fitted import FittedNetwork
from transferlab.methods.finetuning.options import NetworkMethodOptions
from transferlab.methods.problem import Declined, Problem


class Options(NetworkMethodOptions):
    family: ClassVar[str] = "parameter"


def fit(problem: Problem, options: Options) -> FittedNetwork:
    from transferlab.methods.finetuning.fitting import learn_labels

    problem.require_source()
    if not problem.is_target.any():
        raise Declined("there are no labelled target rows")
    source, target = problem.rows(~problem.is_target), problem.rows(problem.is_target)
    start = _of_source(replace(source, seed=0), options).network(target.features)
    return FittedNetwork.of(learn_labels(target, target.weights(0), options, start))


def _of_source(source: Problem, options: Options) -> FittedNetwork:
    """The latest is kept, since folds and repeats mostly have the same source rows."""
    from transferlab.methods.finetuning.fitting import learn_labels

    rows = source.features
    kept = rows.raw_inputs.kept if isinstance(rows, WithRawInputs) else None
    kept, key = {} if kept is None else kept, (__name__, options)
    if key not in kept or not _are_the_same(kept[key][0], source):
        kept[key] = source, FittedNetwork.of(learn_labels(source, source.even_weights(), options))
    fitted: FittedNetwork = kept[key][1]
    return fitted


def _are_the_same(one: Problem, other: Problem) -> bool:
    first, second = one.features, other.features
    return (
        first.shape == second.shape
        and np.array_equal(first.raw_inputs.numbers, second.raw_inputs.numbers)
        and np.array_equal(one.labels, other.labels)
        and not (first.features != second.features).sum()
    )
