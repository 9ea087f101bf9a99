"""The development run by which the settings of the methods with no target labels were chosen.

    python benchmarks/adaptation_settings.py FOLDER [--kinds pictures] [--targets uneven]
        [--methods adapt "{use: adapt, pull: 0.5}" "{use: source-only, cost: 1.0}"]

It prints each method's gain over `source-only` in points of accuracy: the mean over a kind's pairs,
and the worst pair. FOLDER keeps the embeddings, which take six minutes the first time, and must
hold the two packages that `adaptation_texts.py` names.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from adaptation_cases import KINDS, TARGETS, case

from transferlab.model.catalog import METHOD_PACKAGES, packaged_methods
from transferlab.model.recipe import Recipe

METHODS = "centring coral-unlabelled importance-weighting class-shares clustering adapt"
# The best for `source-only` on average; elsewhere that is its default. Every method gets the same.
COSTS = {"pictures": 0.3, "digits": 0.3}


def recipe(entry, kind):
    settings = yaml.safe_load(entry) if entry.startswith("{") else {"use": entry}
    module, options = packaged_methods(*METHOD_PACKAGES)[settings.pop("use")]
    return Recipe(module, options(**{"cost": COSTS.get(kind)} | settings))


def row(kind, target, arguments):
    cases = [case(task, target, arguments.draw, arguments.folder) for task in KINDS[kind]]

    def accuracies(entry):
        return 100 * np.array([one.accuracy(recipe(entry, kind)) for one in cases])

    baseline = accuracies("source-only")
    gains = {entry: accuracies(entry) - baseline for entry in arguments.methods}
    cells = {entry: f"{gain.mean():+.1f} ({gain.min():+.1f})" for entry, gain in gains.items()}
    return {"target": target, "source-only": f"{baseline.mean():.1f}"} | cells


parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
parser.add_argument("--methods", nargs="+", default=METHODS.split())
parser.add_argument("--draw", type=int, default=0, help="Which classes are thinned: 0 or 1.")
arguments = parser.parse_args()
for kind in arguments.kinds:
    table = pd.DataFrame([row(kind, target, arguments) for target in arguments.targets])
    print(f"\n{kind}: {len(KINDS[kind])} pairs\n{table.to_string(index=False)}", flush=True)
