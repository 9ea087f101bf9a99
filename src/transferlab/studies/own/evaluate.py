"""The job that cross-validates one method on a user's data."""

from contextlib import suppress
from typing import Any

import numpy as np

from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.problem import Declined
from transferlab.methods.trust import source_trust
from transferlab.parts import CannotBeSaved, pack
from transferlab.progress import track
from transferlab.storage import write_arrays, write_json
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.protocol import (
    TASK,
    Learner,
    as_metric,
    folds_of,
    metric_name,
    row_losses,
)
from transferlab.studies.own.untyped import Context, new_scores

TRUSTED_ROWS = 10


def run(context: Context) -> None:
    parameters, examples = context.parameters, stored_examples(context.inputs["data"])
    learner, scores = (
        Learner(context, examples, parameters["method"]),
        new_scores(parameters["method"]),
    )
    held_out = np.zeros((parameters["repeats"], len(examples.labelled), examples.classes or 1))
    details: dict[str, Any] = {"can_be_saved": False}
    try:
        for fold in track(list(folds_of(examples, parameters, parameters["seed"])), "folds"):
            fitted, problem = learner.fit(fold)
            found = learner.scores(fitted, fold.test)
            held_out[fold.repeat, np.searchsorted(examples.labelled, fold.test)] = found
            value = as_metric(row_losses(found, examples.labels[fold.test]).mean(), examples)
            scores.add(TASK, 1, fold.number, metric_name(examples), value, len(fold.test))
            if fold.number == 0 or not details["can_be_saved"]:
                with suppress(CannotBeSaved):
                    details["can_be_saved"] = bool(pack(fitted.predictor))
            model = fitted.predictor
            if isinstance(model, Boosted) and model.record and "trust" not in details:
                order, weights = source_trust(model, model.record, problem)
                ends = np.delete(order, np.s_[TRUSTED_ROWS:-TRUSTED_ROWS])
                details["trust"] = list(zip(fold.source[ends].tolist(), weights[ends], strict=True))
        write_arrays(context.output / "held_out.npz", scores=held_out)
    except Declined as reason:
        scores.decline(TASK, 1, metric_name(examples), str(reason))
    scores.write(context.output)
    write_json(context.output / "details.json", details)
