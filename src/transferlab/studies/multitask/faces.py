"""One network learns a face's `tasks` together, by default all; `target-only` learns each alone.

This file scores them.
"""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from transferlab.datasets.annotated.faces import CLASSES
from transferlab.methods.multitask import faces as model
from transferlab.studies.multitask.scored import Predictions, Scored

__all__ = ["model", "score"]

FAILURE = 0.1


def landmark_errors(found: np.ndarray, truth: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """For each face, the mean distance ÷ the distance between the eyes, in the original pixels."""
    found, truth = found * shapes[:, None], truth * shapes[:, None]
    eyes = np.linalg.norm(truth[:, 0] - truth[:, 1], axis=-1)
    return np.asarray(np.linalg.norm(found - truth, axis=-1).mean(axis=1) / eyes)


def score(outputs: Mapping[str, Tensor], test: Mapping[str, np.ndarray]) -> Scored:
    """The metrics of the tasks in `outputs`. No face is kept for a figure: they are real people."""
    metrics: dict[str, float] = {}
    kept, rows = [], np.arange(len(test["images"]))
    for task, output in outputs.items():
        truth, found = test[task], output.numpy()
        if task == "landmarks":
            errors = landmark_errors(found, truth, test["shapes"])
            metrics |= {"nme": errors.mean(), "failure_rate": (errors > FAILURE).mean()}
            halves = test["shapes"][:, None].astype(np.float32) / 2
            truth, found = (((points + 1) * halves).reshape(-1, 10) for points in (truth, found))
        else:
            found = found.argmax(axis=1)
            metrics[f"{task}_accuracy"] = (found == truth).mean()
        kept.append(Predictions(task, rows, truth, found, CLASSES.get(task)))
    return Scored(metrics, kept)
