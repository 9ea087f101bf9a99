"""The texts or images behind a backbone's vectors, for a learner that goes on to train it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from transferlab.features.matrix import Matrix

if TYPE_CHECKING:  # so that the key of a job with no backbone does not cover torch
    from transferlab.features.pretrained import Modality, Pretrained

NO_BACKBONE = "these features come from no backbone, so its network needs `blocks: 0`"


@dataclass(frozen=True, eq=False)
class RawInputs:
    items: Sequence[Any]
    """Texts, or `ImageFiles`. Every selection of rows refers to the same ones."""
    indices: np.ndarray
    """Each row's place among them."""
    backbone: Pretrained
    device: str
    cache: dict[Hashable, Any] | None
    """What fits on these rows share, such as frozen activations. None if there is only one use."""

    @classmethod
    def of(
        cls, items: Sequence[Any], backbone: Pretrained, device: str = "cpu", reused: bool = True
    ) -> RawInputs:
        return cls(items, np.arange(len(items)), backbone, device, {} if reused else None)

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def modality(self) -> Modality:
        return "texts" if isinstance(self.items, list | tuple) else "images"

    def rows(self, index: np.ndarray | slice) -> RawInputs:
        return replace(self, indices=self.indices[index])


@dataclass(frozen=True, eq=False)
class WithRawInputs:
    """Features that end in a backbone's vectors. Rows can be picked, but no column changed."""

    features: Matrix
    raw_inputs: RawInputs

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.features.shape)

    def __getitem__(self, index: np.ndarray | slice) -> WithRawInputs:
        return WithRawInputs(self.features[index], self.raw_inputs.rows(index))
