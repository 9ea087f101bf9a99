"""Moment normalisation of characters (Casey 1970): where and how large one is drawn is dropped."""

import numpy as np
from PIL import Image

# The window reaches this many standard deviations of the ink from its centre.
DEVIATIONS = 2.5
# Marks fainter than this share of the strongest are taken for the grain of the paper.
PAPER = 0.2


def normalise(image: np.ndarray, size: int) -> np.ndarray:
    """Grey bytes of dark or bright ink, as bright ink on black around its centroid.

    Each axis is scaled by the geometric mean of its own spread and the overall one, so a tall
    character stays taller than a round one. Only the image itself is looked at.
    """
    ink = np.abs(image - np.median(image)).astype(np.uint8)
    if not ink.any():
        return np.zeros((size, size), np.uint8)
    strokes = np.where(ink > PAPER * ink.max(), ink, 0)
    centre, variance = np.transpose([_moments(strokes.sum(axis=axis)) for axis in (0, 1)])
    radius = DEVIATIONS * (variance * variance.mean()) ** 0.25
    # `resize` takes no box beyond the image's edges, and `crop` no fractions of a pixel.
    first, last = np.floor(centre - radius), np.ceil(centre + radius)
    (left, top), (right, bottom) = centre - radius - first, centre + radius - first
    window = Image.fromarray(ink).crop((first[0], first[1], last[0], last[1]))
    return np.asarray(
        window.resize((size, size), Image.Resampling.LANCZOS, (left, top, right, bottom))
    )


def _moments(ink: np.ndarray) -> tuple[float, float]:
    """The mean and variance along one axis. A pixel is a unit square, with a variance of 1/12."""
    places = np.arange(len(ink)) + 0.5
    mean = np.average(places, weights=ink)
    return float(mean), float(np.average((places - mean) ** 2, weights=ink)) + 1 / 12
