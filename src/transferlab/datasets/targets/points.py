"""Named points in an image, such as facial landmarks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from transferlab.datasets.targets.target import Metric, Target

if TYPE_CHECKING:
    from torch import Tensor

FAILURE = 0.1


def _errors(target: "PointsTarget", predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each image, the points' mean error ÷ the true distance between its first two points."""
    found, truth = (one.reshape(len(one), -1, 2).astype(float) for one in (predictions, labels))
    scale = np.linalg.norm(truth[:, 0] - truth[:, 1], axis=-1)
    return np.asarray(np.linalg.norm(found - truth, axis=-1).mean(axis=1) / scale)


@dataclass(frozen=True)
class PointsTarget(Target):
    """A label is x then y of each point in turn, in pixels from the image's top left corner."""

    tag = "points-target"
    kind = "points"
    metrics: ClassVar[dict[str, Metric]] = {
        "nme": Metric("normalised mean error", _errors, -1),
        "failure_rate": Metric("failure rate", lambda *given: _errors(*given) > FAILURE, -1, True),
    }

    points: list[str]
    """Errors are relative to the distance between the first two, such as the eyes."""

    @property
    def width(self) -> int:
        return 2 * len(self.points)

    def network_loss(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        """The mean distance."""
        distances: Tensor = (outputs - encoded).reshape(len(outputs), -1, 2).norm(dim=-1)
        return distances.mean()


def _distances(_: Target, predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    offsets = (predictions - labels).reshape(len(labels), -1, 2)
    return np.asarray(np.linalg.norm(offsets, axis=-1).mean(axis=1))


@dataclass(frozen=True)
class ColumnPointsTarget(PointsTarget):
    """Points from a user's table. Any two may coincide, so their errors are in pixels."""

    tag = "column-points-target"
    metrics: ClassVar[dict[str, Metric]] = {
        "pixel_error": Metric("mean distance", _distances, -1, is_distance=True)
    }

    columns: list[str]
    """Of each coordinate."""
