"""Cluttered scenes of one to three MNIST digits (LeCun et al. 1998), with exact boxes and masks.

The clutter is scraps of other digits. Training and test scenes share no digit, scraps included.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.digit_files import MNIST, read_digits
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.datasets.targets.boxes import CELL, BoxTarget, ObjectClassTarget
from transferlab.datasets.targets.mask import MaskTarget

FILES = (MNIST,)
TASK = "detection"
ALL_TASKS = "boxes-and-masks"
SIDE = 40
INK = 128
"""A digit's mask is its pixels that are at least this bright."""
TARGETS = (
    ObjectClassTarget("classification", SIDE, list("0123456789")),
    BoxTarget("location", SIDE),
    MaskTarget("segmentation", INK),
)
MOST_DIGITS = 3
SCRAPS, SCRAP_SIDE = 5, 5
SCENES = {"training": 12_000, "test": 1000}


def load(files: Mapping[str, Path]) -> Dataset:
    """The test scenes come first. They are made of every fifth digit."""
    digits, classes = read_digits(files, MNIST)
    numbers, random = np.arange(len(digits)), np.random.default_rng(0)
    count, tested = sum(SCENES.values()), SCENES["test"]
    images: np.ndarray = np.zeros((count, SIDE, SIDE), np.uint8)
    masks: np.ndarray = np.zeros(images.shape, np.int8)
    objects: np.ndarray = np.zeros((count, MOST_DIGITS, 5), np.float32)
    parts = {range(tested, count): numbers[numbers % 5 > 0], range(tested): numbers[::5]}
    for rows, pool in parts.items():
        for row in rows:
            _compose(images[row], masks[row], objects[row], digits, classes, pool, random)
    labels = list(zip(TARGETS, (objects, objects[..., :4], masks), strict=True))
    table = Table(count, [PixelInput.on_disk(images)])
    dataset = Dataset.of(table, labels, groups=np.arange(count))
    return replace(dataset, fixed_rows={"test": np.arange(tested)})


def _compose(
    image: np.ndarray,
    mask: np.ndarray,
    objects: np.ndarray,
    digits: np.ndarray,
    classes: np.ndarray,
    pool: np.ndarray,
    random: np.random.Generator,
) -> None:
    """Draw one scene from the digits in `pool`, and fill in its labels."""
    for row in random.choice(pool, SCRAPS):
        y, x = random.integers(7, 17, 2)
        top, left = random.integers(SIDE - SCRAP_SIDE, size=2)
        scrap = digits[row, y : y + SCRAP_SIDE, x : x + SCRAP_SIDE]
        image[top : top + SCRAP_SIDE, left : left + SCRAP_SIDE] = scrap
    for slot, row in enumerate(random.choice(pool, random.integers(1, MOST_DIGITS + 1))):
        ink = _ink(digits[row], int(random.integers(17, 26)))
        if (corner := _free_corner(ink.shape, objects[:slot, :4], random)) is None:
            break
        left, top = corner
        region = np.s_[top : top + ink.shape[0], left : left + ink.shape[1]]
        image[region] = np.maximum(image[region], ink)
        mask[region][ink >= INK] = slot + 1
        objects[slot] = [left, top, *(corner + ink.shape[::-1]), classes[row]]


def _ink(digit: np.ndarray, side: int) -> np.ndarray:
    """The digit at a new size, at full brightness, cut to the box of its mask."""
    resized = np.asarray(Image.fromarray(digit).resize((side, side)), float)
    bright: np.ndarray = (resized * (255 / resized.max())).astype(np.uint8)
    rows, columns = np.nonzero(bright >= INK)
    return bright[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def _free_corner(
    shape: tuple[int, ...], taken: np.ndarray, random: np.random.Generator
) -> np.ndarray | None:
    """Boxes do not overlap, and their centres are a grid cell apart, so no cell has two digits."""
    size = np.array(shape[::-1])
    corners = random.integers(SIDE - size + 1, size=(30, 1, 2))
    apart = ((corners >= taken[:, 2:]) | (corners + size <= taken[:, :2])).any(axis=2)
    distant = (np.abs(corners + size / 2 - (taken[:, :2] + taken[:, 2:]) / 2) >= CELL).any(axis=2)
    free = (apart & distant).all(axis=1)
    return corners[free.argmax(), 0] if free.any() else None
