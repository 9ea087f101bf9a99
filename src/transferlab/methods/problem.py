"""What a method in a `domains` study is given, and what it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from transferlab.methods.linear.design import Design
from transferlab.methods.weights import domain_weights

CLASSIFIER_COST = 1.5
REGRESSOR_COST = 0.5


class Model(Protocol):
    def predict(self, features: Any) -> np.ndarray: ...


class Declined(Exception):
    """Raised by a method that does not apply to a problem. The report shows the reason."""


@dataclass(frozen=True)
class Problem:
    features: Any
    """(rows, columns), sparse or dense, for the labelled rows of both domains."""
    labels: np.ndarray
    """Numbers, or classes from 0 to `classes` − 1."""
    is_target: np.ndarray
    classes: int | None
    """None in regression."""
    groups: np.ndarray
    """Rows with the same number are related, and must not straddle a split."""
    seed: int = 0
    unlabelled: Any = None
    """Features of unlabelled target rows. Only a transductive method gets them."""

    @cached_property
    def design(self) -> Design:
        return Design(self.features, self.labels, self.classes)

    def rows(self, chosen: np.ndarray) -> "Problem":
        return replace(
            self,
            features=self.features[chosen],
            labels=self.labels[chosen],
            is_target=self.is_target[chosen],
            groups=self.groups[chosen],
        )

    def weights(self, source_worth: float) -> np.ndarray:
        return domain_weights(self.labels, self.is_target, self.classes, source_worth)

    def cost(self, chosen: float | None) -> float:
        return chosen or (CLASSIFIER_COST if self.classes else REGRESSOR_COST)

    def require_source(self) -> None:
        if self.is_target.all():
            raise Declined("there is no source")
