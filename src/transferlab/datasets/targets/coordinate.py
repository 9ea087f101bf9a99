"""One coordinate of a point in a row's image, learnt as a share of that image's size."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.targets.number import NumberTarget


@dataclass(frozen=True)
class CoordinateTarget(NumberTarget):
    """A backbone sees every image at one size, so it could not tell a point's place in pixels."""

    tag = "coordinate-target"

    axis: int = 0
    """0 for x, and 1 for y."""

    @property
    def unit(self) -> str:
        return f"a share of each image's {('width', 'height')[self.axis]}"

    def clip(self, predictions: np.ndarray) -> np.ndarray:
        return predictions.clip(0, 1)

    def describe(
        self, predictions: np.ndarray, stretch: np.ndarray | float = 1
    ) -> dict[str, np.ndarray]:
        return {key: self.clip(end) for key, end in super().describe(predictions, stretch).items()}

    def in_users_unit(self, values: np.ndarray, images: ImageFiles | None) -> np.ndarray:
        """In pixels; NaN for a row with no image."""
        assert images is not None
        return np.asarray(values * images.sizes()[:, self.axis])
