"""The job that measures the distance between a task's domains. It reads no label."""

from typing import Any

import numpy as np

from transferlab.evaluation.folds import deal_folds
from transferlab.evaluation.splits import generator
from transferlab.features.featuriser import Featuriser
from transferlab.methods.linear.design import Design
from transferlab.storage import write_json
from transferlab.studies.context import Context
from transferlab.studies.domains.protocol import Rows

MOST_ROWS = 500


def run(context: Context) -> None:
    rows = Rows.read(context.inputs["data"], context.inputs["features"])
    features = Featuriser.fit(rows.counts, rows.is_target).transform(rows.counts)
    distance = proxy_a_distance(features, rows.is_target, rows.groups, generator("distance"))
    write_json(context.output / "distance.json", distance)


def proxy_a_distance(
    features: Any, is_target: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> float:
    """2(1 − 2 × the error of telling the domains apart): 0 if they are alike, 2 if disjoint.

    Both domains give the same number of rows. Otherwise always naming the larger one would do.
    """
    count = min(MOST_ROWS, int(is_target.sum()), int((~is_target).sum()))
    rows = np.concatenate(
        [
            random.choice(np.flatnonzero(side), count, replace=False)
            for side in (is_target, ~is_target)
        ]
    )
    features, domains = features[rows], is_target[rows].astype(int)
    design, mistakes = Design(features, domains, 2), 0
    for fold in deal_folds(domains, groups[rows], 5, random):
        model = design.fit(np.isin(np.arange(len(rows)), fold, invert=True).astype(float), cost=1.0)
        mistakes += int((model.predict(features[fold]) != domains[fold]).sum())
    return max(0.0, 2 * (1 - 2 * mistakes / len(rows)))
