"""Which images are one picture, though it was resized or saved again.

As in a perceptual hash, an image's lowest frequencies find its likely copies. A hash's few bits
would also merge look-alikes, so each pair is then compared point by point, in colour.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from PIL import Image

from transferlab.datasets.grouping import connected, numbered
from transferlab.datasets.image_files import thumbnail

SIDE = 16
# How far two copies may differ at any point, as a share of the picture's standard deviation.
# Frames that a camera took moments apart differ by more.
TOLERANCE = 0.2
# Resizing to a few pixels blurs even a signature. This, over the smaller side, is added for it.
BLUR = 12
# In levels of 255. Compression moves a faint picture as far as one of this deviation.
FAINT = 15
FREQUENCIES, NEIGHBOURS, SEARCH_RADIUS = 3, 10, 0.1
# More near copies than this, or than this of one size, are views of a fixed scene, whose small
# differences may be just what is to be learnt. A small set has room for fewer of one size.
MOST_COPIES, MOST_OF_ONE_SIZE, MOST_IN_A_SMALL_SET = 20, 10, 3
AT_ONCE = 20_000


class Signature(NamedTuple):
    digest: bytes
    """Equal for exact copies."""
    size: tuple[int, int]
    points: bytes
    """The brightness on a grid of `SIDE`, and then the colour on a coarser one."""

    @classmethod
    def of(cls, image: Image.Image) -> "Signature":
        small = thumbnail(image)
        coarse = Image.fromarray(small).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        brightness, *colour = coarse.convert("YCbCr").split()
        points = b"".join(one.tobytes() for one in (brightness, *(c.reduce(4) for c in colour)))
        return cls(sha256(small.tobytes()).digest(), image.size, points)


def image_copies(signatures: Iterable[Signature]) -> np.ndarray:
    """A number for each image, shared by its copies."""
    every = list(signatures)
    exact = numbered(one.digest for one in every)
    distinct = [every[row] for row in np.unique(exact, return_index=True)[1].tolist()]
    if len(distinct) < 2:
        return exact
    points = np.frombuffer(b"".join(one.points for one in distinct), np.uint8)
    sizes = np.array([one.size for one in distinct])
    groups = connected(len(distinct), *_near_pairs(points.reshape(len(distinct), -1), sizes))
    of_size = np.unique(np.c_[groups, sizes], axis=0, return_counts=True)
    most = np.clip(len(distinct) // MOST_COPIES, MOST_IN_A_SMALL_SET, MOST_OF_ONE_SIZE)
    is_scene = np.bincount(groups) > MOST_COPIES
    is_scene[of_size[0][of_size[1] > most, 0]] = True
    groups = np.where(is_scene[groups], -1 - np.arange(len(groups)), groups)
    return numbered(groups[exact].tolist())


def _near_pairs(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The shape is (2, pairs)."""
    from scipy.spatial import KDTree

    spans = [slice(start, start + AT_ONCE) for start in range(0, len(points), AT_ONCE)]
    contrasts, outlines = map(
        np.concatenate, zip(*(_outlines(points[span]) for span in spans), strict=True)
    )
    # The search is approximate, or in a crowd of look-alikes it would visit every one.
    distances, nearest = KDTree(outlines).query(
        outlines, NEIGHBOURS + 1, eps=2, distance_upper_bound=3 * SEARCH_RADIUS
    )
    found = []
    for others, is_near in zip(nearest.T, distances.T < SEARCH_RADIUS, strict=True):
        for span in spans:
            rows = span.start + np.flatnonzero(is_near[span])
            pairs = np.array([rows, others[rows]])
            first, second = sizes[pairs]
            blur = (first != second).any(axis=1) * BLUR / np.minimum(first, second).min(axis=1)
            contrast = contrasts[pairs].min(axis=0)
            # With no contrast there is no picture to recognise, and so no near copy.
            allowed = np.minimum((TOLERANCE + blur) * np.maximum(contrast, FAINT), 0.6 * contrast)
            found.append(pairs[:, np.ptp(points[pairs], axis=0).max(axis=1) < allowed])
    return np.hstack(found)


def _outlines(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each image's contrast, and its lowest frequencies on that scale."""
    from scipy.fft import dctn

    brightness = points[:, : SIDE**2].reshape(-1, SIDE, SIDE).astype(np.float32)
    contrasts = brightness.std(axis=(1, 2))
    lowest = dctn(brightness, axes=(1, 2), norm="ortho")[:, :FREQUENCIES, :FREQUENCIES] / SIDE
    outlines = lowest.reshape(len(points), -1) / np.maximum(contrasts, FAINT)[:, None]
    outlines[:, 0] = lowest[:, 0, 0] / 128  # the mean, which dwarfs a small contrast
    return contrasts, outlines
