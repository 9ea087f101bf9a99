"""Cluttered scenes of one to three MNIST digits (LeCun et al. 1998), with exact boxes and masks.

The clutter is scraps of other digits. Training and test scenes share no digit, scraps included.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from transferlab.datasets.digit_files import MNIST, read_digits

FILES = (MNIST,)
TASK = "detection"
TASKS = ("classification", "location", "segmentation")
CLASSES: dict[str, tuple[str, ...]] = {}
SIDE = 40
MOST_DIGITS = 3
SCRAPS, SCRAP_SIDE = 5, 5
SCENES = {"training": 12_000, "test": 1000}


def load(files: Mapping[str, Path]) -> dict[str, dict[str, np.ndarray]]:
    digits, labels = read_digits(files, MNIST)
    numbers, random = np.arange(len(digits)), np.random.default_rng(0)
    pools = {"training": numbers[numbers % 5 > 0], "test": numbers[::5]}
    return {part: compose(digits, labels, pools[part], SCENES[part], random) for part in pools}


def compose(
    digits: np.ndarray,
    labels: np.ndarray,
    pool: np.ndarray,
    count: int,
    random: np.random.Generator,
) -> dict[str, np.ndarray]:
    """`boxes` are left, top, right, bottom. `masks` holds each pixel's digit, from 1, or else 0.

    `classes` and `digits` (the rows of MNIST that were used) are −1 in an empty place.
    """
    images, masks = np.zeros((2, count, SIDE, SIDE), np.uint8)
    boxes = np.zeros((count, MOST_DIGITS, 4), np.float32)
    used = np.full((count, MOST_DIGITS), -1)
    for image, mask, own_boxes, own_digits in zip(images, masks, boxes, used, strict=True):
        for row in random.choice(pool, SCRAPS):
            y, x = random.integers(7, 17, 2)
            top, left = random.integers(SIDE - SCRAP_SIDE, size=2)
            scrap = digits[row, y : y + SCRAP_SIDE, x : x + SCRAP_SIDE]
            image[top : top + SCRAP_SIDE, left : left + SCRAP_SIDE] = scrap
        for place, row in enumerate(random.choice(pool, random.integers(1, MOST_DIGITS + 1))):
            ink = _ink(digits[row], int(random.integers(17, 26)))
            if (corner := _free_corner(ink.shape, own_boxes[:place], random)) is None:
                break
            left, top = corner
            region = np.s_[top : top + ink.shape[0], left : left + ink.shape[1]]
            image[region] = np.maximum(image[region], ink)
            mask[region][ink >= 128] = place + 1
            own_boxes[place], own_digits[place] = [left, top, *(corner + ink.shape[::-1])], row
    classes = np.where(used >= 0, labels[used], -1)
    return {
        "images": images,
        "masks": masks,
        "boxes": boxes,
        "classes": classes,
        "digits": used,
        "groups": np.arange(count),
    }


def _ink(digit: np.ndarray, side: int) -> np.ndarray:
    """The digit at a new size, at full brightness, cut to the box of its mask."""
    resized = np.asarray(Image.fromarray(digit).resize((side, side)), float)
    bright: np.ndarray = (resized * (255 / resized.max())).astype(np.uint8)
    rows, columns = np.nonzero(bright >= 128)
    return bright[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def _free_corner(
    shape: tuple[int, ...], taken: np.ndarray, random: np.random.Generator
) -> np.ndarray | None:
    """Boxes do not overlap, and their centres are a grid cell apart, so no cell has two digits."""
    size = np.array(shape[::-1])
    corners = random.integers(SIDE - size + 1, size=(30, 1, 2))
    apart = ((corners >= taken[:, 2:]) | (corners + size <= taken[:, :2])).any(axis=2)
    distant = (np.abs(corners + size / 2 - (taken[:, :2] + taken[:, 2:]) / 2) >= 8).any(axis=2)
    free = (apart & distant).all(axis=1)
    return corners[free.argmax(), 0] if free.any() else None
