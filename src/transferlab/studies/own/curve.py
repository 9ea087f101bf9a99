"""The job that scores the baseline and the recommended method with fewer labels."""

from dataclasses import replace
from itertools import product

import numpy as np

from transferlab.evaluation.splits import generator
from transferlab.options import BASELINE
from transferlab.progress import track
from transferlab.storage import write_json
from transferlab.studies.own.choice import choose
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.protocol import (
    Learner,
    as_metric,
    folds_of,
    in_class_order,
    row_losses,
)
from transferlab.studies.own.untyped import Context

SHARES = (0.3, 0.6)


def run(context: Context) -> None:
    parameters, examples = context.parameters, stored_examples(context.inputs["data"])
    choice = choose(context, examples)
    folds = list(folds_of(examples, {**parameters, "repeats": 1}, parameters["seeds"][0]))
    full = round(float(np.mean([len(fold.labelled) for fold in folds])))
    sizes = sorted({max(round(share * full), examples.classes or 3) for share in SHARES})
    sizes = [size for size in sizes if size < full]
    curves = {}
    for method in parameters["described"]:
        if method["name"] in (BASELINE, choice.recommended["name"]):
            learner, totals = Learner(context, examples, method), dict.fromkeys(sizes, 0.0)
            for size, fold in track(list(product(sizes, folds)), "folds"):
                order = in_class_order(examples, fold.labelled, generator("curve", fold.number))
                fitted, _ = learner.fit(replace(fold, labelled=order[:size]))
                scores = learner.scores(fitted, fold.test)
                totals[size] += row_losses(scores, examples.labels[fold.test]).sum()
            totals[full] = choice.losses[method["name"]].sum()
            means = np.array(list(totals.values())) / len(examples.labelled)
            curves[method["name"]] = as_metric(means, examples).tolist()
    write_json(context.output / "curve.json", {"labels": [*sizes, full], "scores": curves})
