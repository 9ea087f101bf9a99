"""What a method in a `domains` study is given."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from transferlab.datasets.targets.classes import class_shares
from transferlab.datasets.targets.target import Target
from transferlab.features.matrix import Matrix
from transferlab.methods.linear.design import SolverRows
from transferlab.methods.options import CLASSIFIER_COST, COST_WITHOUT_TARGET_LABELS


class Declined(Exception):
    """Raised by a method that does not apply to a problem. The report shows the reason."""


@dataclass(frozen=True)
class Problem:
    features: Matrix
    """(rows, columns), sparse or dense, for the labelled rows of both domains."""
    labels: np.ndarray
    """As the `target` has them: numbers, or classes from 0."""
    is_target: np.ndarray
    target: Target
    groups: np.ndarray
    """Rows with the same number are related, and must not straddle a split."""
    seed: int = 0
    unlabelled: Matrix | None = None
    """Features of unlabelled target rows. Only a transductive method gets them."""
    categorical: tuple[int, ...] = ()
    """With `raw` features, the columns that hold codes of levels."""
    source_columns: int = 0
    """For a method with a `source_model`, how many of the last columns are that model's scores."""
    domains: np.ndarray | None = None
    """If there are several sources: 0 for a target row, and from 1 up for each source's rows."""
    classifier_cost: float = 0.0
    """The linear learner's default for classes, which is set when the problem is made. Its parts
    keep it, so that every method of a split is regularised alike, whichever rows it fits."""

    def __post_init__(self) -> None:
        usual = CLASSIFIER_COST if self.is_target.any() else COST_WITHOUT_TARGET_LABELS
        object.__setattr__(self, "classifier_cost", self.classifier_cost or usual)

    @property
    def classes(self) -> int | None:
        """The number of classes, or None if the target is of another kind."""
        return self.target.width if self.target.is_categorical else None

    @cached_property
    def solver_rows(self) -> SolverRows:
        return SolverRows(self.features, self.labels, self.target)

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
            domains=None if self.domains is None else self.domains[chosen],
        )

    def weights(self, source_worth: float) -> np.ndarray:
        return domain_weights(self.labels, self.is_target, self.target, source_worth)

    def even_weights(self) -> np.ndarray:
        """As if all rows were of one domain."""
        return domain_weights(self.labels, np.ones(len(self.labels), bool), self.target, 0)

    def require(self, *kinds: type[Target]) -> None:
        """Decline any other kind of target."""
        if not isinstance(self.target, kinds):
            raise Declined(f"it is for {' and '.join(kind.kind for kind in kinds)} only")

    def require_source(self) -> None:
        if self.is_target.all():
            raise Declined("there is no source")


def domain_weights(
    labels: np.ndarray,
    is_target: np.ndarray,
    target: Target,
    source_worth: float,
    counts: np.ndarray | None = None,
) -> np.ndarray:
    """The target rows weigh 1 on average; all source rows together weigh `source_worth` at most.

    In classification both domains get the target's class shares. `counts` are frequency weights:
    how many rows each one stands for.
    """
    counts = np.ones(len(labels)) if counts is None else counts
    weights = counts.astype(float)
    for domain, worth in ((is_target, np.inf), (~is_target, source_worth)):
        if not domain.any():
            continue
        if target.is_categorical:
            shares = class_shares(labels[is_target], target.width, counts[is_target])
            own = labels[domain]
            weights[domain] *= shares[own] / np.bincount(own, counts[domain])[own]
        weights[domain] *= min(worth, counts[domain].sum()) / weights[domain].sum()
    return weights
