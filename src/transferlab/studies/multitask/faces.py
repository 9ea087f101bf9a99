"""Scoring the `faces` tasks."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from transferlab.methods.multitask import faces as model

__all__ = ["model", "score"]

FAILURE = 0.1


def landmark_errors(found: np.ndarray, truth: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """For each face, the mean distance ÷ the distance between the eyes, in the original pixels."""
    found, truth = found * shapes[:, None], truth * shapes[:, None]
    eyes = np.linalg.norm(truth[:, 0] - truth[:, 1], axis=-1)
    return np.asarray(np.linalg.norm(found - truth, axis=-1).mean(axis=1) / eyes)


def score(
    outputs: Mapping[str, Tensor], test: Mapping[str, np.ndarray]
) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The metrics of the tasks in `outputs`. No face is kept for a figure: they are real people."""
    metrics: dict[str, float] = {}
    for task, found in outputs.items():
        if task == "landmarks":
            errors = landmark_errors(found.numpy(), test[task], test["shapes"])
            metrics |= {"nme": errors.mean(), "failure_rate": (errors > FAILURE).mean()}
        else:
            metrics[f"{task}_accuracy"] = (found.argmax(dim=1).numpy() == test[task]).mean()
    return metrics, {}
