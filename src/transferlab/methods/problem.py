"""What a method in a `domains` study is given, and what it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from transferlab.methods.linear.design import Design, class_scores
from transferlab.methods.linear.tuning import choose_cost
from transferlab.methods.options import CLASSIFIER_COST
from transferlab.methods.weights import domain_weights


class Model(Protocol):
    def predict(self, features: Any) -> np.ndarray: ...


def scores_of(model: Any, features: Any, classes: int | None) -> np.ndarray:
    """A column for each class, higher for the likelier; or one that holds the predicted number."""
    if hasattr(model, "scores"):
        return np.asarray(model.scores(features))
    if not classes:
        return np.reshape(model.predict(features), (-1, 1))
    if hasattr(model, "decision_function"):
        found = class_scores(np.reshape(model.decision_function(features), (features.shape[0], -1)))
    elif hasattr(model, "predict_proba"):
        found = np.log(model.predict_proba(features) + 1e-3)
    else:
        return np.asarray(np.eye(classes)[np.ravel(model.predict(features))])
    # A class that had no training row has no column.
    scores = np.full((len(found), classes), found.min() - 1.0)
    scores[:, getattr(model, "classes_", slice(None))] = found
    return scores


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

    @property
    def random_state(self) -> int:
        """The seed, in the range that scikit-learn takes."""
        return self.seed % 2**32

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

    def cost(
        self,
        chosen: float | None,
        weights: np.ndarray,
        for_classes: float = CLASSIFIER_COST,
        matrix: Any = None,
        offsets: Any = 0.0,
    ) -> float:
        """The linear learner's cost. For numbers, the one that best predicts the target rows."""
        if chosen or self.classes:
            return chosen or for_classes
        design = self.design
        return choose_cost(
            design.matrix if matrix is None else matrix,
            design.targets - offsets,
            weights / design.variance,
            self.is_target if self.is_target.any() else ~self.is_target,
            self.groups,
        )

    def require_source(self) -> None:
        if self.is_target.all():
            raise Declined("there is no source")
