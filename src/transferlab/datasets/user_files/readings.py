"""A column's cells as numbers or dates, under each convention by which they may be written."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

NEARLY_ALL = 0.8
NO_ROWS = np.empty(0, int)


@dataclass(frozen=True)
class Readings:
    """There are two conventions: a decimal point or comma, or the day or the month first."""

    by_convention: dict[str, np.ndarray]
    """NaN where a convention cannot read a cell."""
    strays: np.ndarray = field(default_factory=lambda: NO_ROWS)
    """The rows that hold neither a value nor a word for a missing one."""
    shown: str | None = None
    """The convention that the column's own cells show, if they show one."""
    units: dict[str, np.ndarray] = field(default_factory=dict)
    """Each unit, currency or other affix with its rows, the commonest first."""
    grouped: bool = False
    """Whether some number has a comma, and so was not written by a program."""

    @classmethod
    def certain(cls, values: np.ndarray, shown: str | None = None) -> "Readings":
        return cls({".": values, ",": values}, shown=shown)

    @classmethod
    def of(cls, by_convention: dict[str, np.ndarray], is_filled: np.ndarray) -> "Readings":
        """A convention is shown if nearly all the cells that only one can read are in it."""
        one, other = (np.isfinite(values) for values in by_convention.values())
        votes = dict(zip(by_convention, ((one & ~other).sum(), (other & ~one).sum()), strict=True))
        shown = (name for name, count in votes.items() if count > NEARLY_ALL * sum(votes.values()))
        return cls(by_convention, np.flatnonzero(is_filled & ~one & ~other), next(shown, None))

    def under(self, convention: str | None) -> np.ndarray:
        """A cell that can be read in only one way is read so under either convention."""
        one, other = self.by_convention.values()
        if one is other:
            return one
        if self.by_convention.get(convention or "") is other:
            one, other = other, one
        return np.where(np.isnan(one), other, one)

    @cached_property
    def values(self) -> np.ndarray:
        return self.under(self.shown)

    @property
    def present(self) -> np.ndarray:
        """The values that are not missing."""
        return np.asarray(self.values[np.isfinite(self.values)])

    @property
    def count(self) -> int:
        return int(np.isfinite(self.values).sum())

    @property
    def share(self) -> float:
        """Of the cells that hold something, those that could be read."""
        return self.count / (self.count + len(self.strays) or 1)

    @property
    def ambiguous(self) -> np.ndarray:
        """The rows whose value depends on the convention, such as 1.593 or 03/04/2026."""
        one, other = self.by_convention.values()
        return NO_ROWS if one is other else np.flatnonzero(np.abs(one - other) > 0)

    @property
    def is_mixed(self) -> bool:
        """Whether each convention has cells that only it can read, and neither prevails."""
        one, other = map(np.isfinite, self.by_convention.values())
        return bool(not self.shown and (one & ~other).any() and (other & ~one).any())
