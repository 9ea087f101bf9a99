"""Input warping: a skewed column becomes nearly its rank, so that one length scale suits its whole
range.
"""

from dataclasses import dataclass, replace

import numpy as np

from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.predictor import MetaPredictor
from transferlab.parts import Part

QUANTILES = np.linspace(0, 1, 33)
# The least part that the value keeps beside its rank, so that a value far out still counts as far.
SHARE_OF_THE_VALUE = 0.3
# Kolmogorov's statistic: √rows × the largest gap between two distribution functions.
UNIFORM_UP_TO = 2.0
# In standard deviations past the training rows. Beyond that a column is flat.
REACH = 10


@dataclass(frozen=True)
class RankWarp(Part):
    """A piecewise linear map of each column. All lie on one axis, so one call interpolates them."""

    tag = "rank-warp"

    lows: np.ndarray
    widths: np.ndarray
    """Of each column's range, which goes from 2 × its number to 1 more on that axis."""
    knots: np.ndarray
    values: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray) -> "RankWarp":
        """Columns keep their spread, and so their weight beside each other."""
        features = features.astype(float)
        quantiles, spreads = np.quantile(features, QUANTILES, axis=0), features.std(axis=0)
        lows, highs = quantiles[0] - REACH * spreads, quantiles[-1] + REACH * spreads
        # Ranks are rough, and would put kinks in a smooth law. So they count as far as the column
        # is further from uniform than chance allows.
        even = (quantiles - quantiles[0]) / np.maximum(quantiles[-1] - quantiles[0], 1e-300)
        statistics = len(features) ** 0.5 * np.abs(even - QUANTILES[:, None]).max(axis=0)
        shares = 1 - (UNIFORM_UP_TO / np.maximum(statistics, UNIFORM_UP_TO)) ** 2
        widths, knots, values = np.where(highs > lows, highs - lows, 1), [], []
        for number, (column, spread) in enumerate(zip(features.T, spreads, strict=True)):
            inner, first, ties = np.unique(
                quantiles[:, number], return_index=True, return_counts=True
            )
            ranks = (QUANTILES[first] + QUANTILES[first + ties - 1]) / 2
            places = np.r_[lows[number], inner, lows[number] + widths[number]]
            warped = shares[number] * spread * 12**0.5 * np.r_[ranks[0], ranks, ranks[-1]]
            warped += (1 - (1 - SHARE_OF_THE_VALUE) * shares[number]) * places
            seen = np.interp(column, places, warped)
            knots.append(2 * number + (places - lows[number]) / widths[number])
            values.append((warped - seen.mean()) * spread / (seen.std() or 1))
        return cls(lows, widths, np.concatenate(knots), np.concatenate(values))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        places = ((features - self.lows) / self.widths).clip(0, 1) + 2 * np.arange(len(self.lows))
        return np.asarray(np.interp(places.T, self.knots, self.values).T)

    def times(self, factors: np.ndarray) -> "RankWarp":
        """With each column's output multiplied by its factor."""
        return replace(self, values=self.values * factors[(self.knots // 2).astype(int)])


@dataclass(frozen=True)
class Warped(MetaPredictor):
    tag = "warped"

    warp: RankWarp

    @property
    def is_calibrated(self) -> bool:
        return self.model.is_calibrated

    def scores(self, features: Matrix) -> np.ndarray:
        return self.model.scores(self.warp(as_dense(features)))
