"""What scoring a network's outputs gives, for any annotated data set."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

# For each data set, the main one first.
METRICS = {
    "faces": (
        "nme",
        "failure_rate",
        "pose_accuracy",
        "smile_accuracy",
        "glasses_accuracy",
        "gender_accuracy",
    ),
    "scenes": ("box_ap50", "mask_ap50", "class_accuracy", "box_iou", "mask_iou"),
}


class Predictions(NamedTuple):
    """One output's part of the kept predictions; see `Scores.keep`."""

    output: str
    rows: np.ndarray
    labels: np.ndarray
    found: np.ndarray
    classes: Sequence[str] | None = None
    further: Mapping[str, np.ndarray] = {}


class Scored(NamedTuple):
    metrics: dict[str, float]
    predictions: list[Predictions]
    shown: Mapping[str, np.ndarray] = {}
    """Arrays for a figure."""
