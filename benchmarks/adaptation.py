"""Adaptation beside skada: accuracy, and CPU seconds to fit and to label the target.

    python benchmarks/adaptation.py [--skada PYTHON] [--embeddings FOLDER]

PYTHON has skada and pyarrow. FOLDER is that of `adaptation_settings.py`, and adds real embeddings.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.optimize  # noqa: F401  (so that no method is timed importing it)
from adaptation_cases import case
from peer_process import run_peer

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.methods.adaptation import adapt, clustering, coral_unlabelled, importance_weighting
from transferlab.methods.instance import source_only
from transferlab.methods.problem import Problem

COST = 0.3
METHODS = source_only, coral_unlabelled, importance_weighting, clustering, adapt


def made_up(rows=2800, width=768, classes=31):
    """Unit rows whose variance fades along the axes, as an embedding's does."""
    random, labels = np.random.default_rng(0), np.arange(rows) % classes
    spreads = (10 + np.arange(width)) ** -0.5
    centres = random.normal(size=(classes, width))
    moved = centres + random.normal(size=centres.shape) + random.normal(size=width)
    source, target = (
        spreads * (means[labels] + 4 * random.normal(size=(rows, width)))
        for means in (centres, moved)
    )
    source, target = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (source, target))
    return source, labels, target, labels


def real(task, folder=None):
    one = case(task, "as it is", 0, folder)
    vectors, labels = one.inputs.vectors, one.labels
    return vectors[one.source], labels[one.source], vectors[one.seen], labels[one.seen]


def ours(source, labels, target, truth):
    rows, classes = np.arange(len(labels)), ClassTarget.numbered(labels.max() + 1)
    for method in METHODS:
        problem = Problem(source, labels, rows < 0, classes, rows, 0, target)
        started = time.process_time()
        found = method.fit(problem, method.Options(cost=COST)).predict(target)
        name = method.__name__.rpartition(".")[2].replace("_", "-")
        yield name, {"ours": np.mean(found == truth), "seconds": time.process_time() - started}


def add_skada(table, python, source, labels, target, truth):
    training, test = (pd.DataFrame(rows).rename(columns=str) for rows in (source, target))
    cost = COST / source.var(axis=0).sum()  # ours is for features of total variance 1
    with tempfile.TemporaryDirectory() as folder:
        given = training.assign(label=labels), test, str(cost)
        found, seconds = run_peer(python, "skada_features.py", Path(folder), *given)
    for name in found:
        method, estimator = name.split(", ")
        table.loc[method, f"skada, {estimator}"] = np.mean(found[name] == truth)
        table.loc[method, f"× {estimator}"] = seconds[name] / table.seconds[method]


parser = argparse.ArgumentParser()
parser.add_argument("--skada", help="The Python of an environment that has it.")
parser.add_argument("--embeddings", type=Path)
arguments = parser.parse_args()
cases = {"made up": made_up(), "digits": real("mnist-to-digits")}
if arguments.embeddings:
    cases["pictures"] = real("small > small-grey", arguments.embeddings)
for name, arrays in cases.items():
    table = pd.DataFrame.from_dict(dict(ours(*arrays)), orient="index")
    if arguments.skada:
        add_skada(table, arguments.skada, *arrays)
    print(
        f"\n{name}: {arrays[0].shape} to {arrays[2].shape}\n{table.round(3).to_string(na_rep='')}"
    )
