"""Which pixels of an image belong to an object."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from transferlab.datasets.targets.target import Itemised, Metric, Target

if TYPE_CHECKING:
    from torch import Tensor


def mask_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of masks (..., height, width), with broadcasting."""
    union = (first | second).sum(axis=(-2, -1))
    return np.asarray((first & second).sum(axis=(-2, -1)) / np.maximum(union, 1))


@dataclass(frozen=True)
class MaskTarget(Target):
    """A label is an image of signed bytes: 0 for the background, or an object's slot, from 1.

    The scores of an image are each pixel's probability of belonging to some object.

    Args:
        name: Of its task.
        least_brightness: No darker pixel is an object's. A network is not trained or asked there.

    Example:
        >>> MaskTarget("outline").score("mask_iou", np.ones((1, 2, 2)), np.eye(2, dtype=int)[None])
        0.5
    """

    tag = "mask-target"
    kind = "masks"
    missing = -1
    metrics: ClassVar[dict[str, Metric]] = {
        "mask_iou": Metric("mask IoU", lambda t, found, y: mask_overlaps(t.decode(found), y > 0))
    }

    least_brightness: int = 0

    def is_known(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, 0, 0] >= 0

    def encode(self, labels: np.ndarray) -> np.ndarray:
        return np.asarray(labels > 0, np.float32)

    def decode(self, predictions: np.ndarray) -> np.ndarray:
        return predictions > 0.5

    def itemised(self, predictions: np.ndarray, labels: np.ndarray) -> Itemised:
        truth, found = (one.reshape(len(one), -1) for one in (labels > 0, self.decode(predictions)))
        return np.arange(len(labels)), truth, found

    def network_loss(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        """The binary cross-entropy of the pixels whose value is not NaN."""
        from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

        judged = (~encoded.isnan()).float()
        total = cross_entropy(outputs, encoded.nan_to_num(), judged, reduction="sum")
        return total / judged.sum().clamp(min=1)
