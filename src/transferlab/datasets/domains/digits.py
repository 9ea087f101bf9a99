"""From 5,000 MNIST digits (LeCun et al. 1998) to 1,797 by other writers (Alpaydin, Kaynak 1998)."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.digit_files import MNIST, OPTICAL_DIGITS, read_digits
from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.table import Table

FILES = (MNIST, OPTICAL_DIGITS)
TASKS = ("mnist-to-digits",)


def load(files: Mapping[str, Path], task: str) -> Dataset:
    source, source_labels = read_digits(files, MNIST)
    target, target_labels = read_digits(files, OPTICAL_DIGITS)
    pixels = np.concatenate([[_shrink(image) for image in source], target]).reshape(-1, 64)
    pixels = pixels / np.linalg.norm(pixels.astype(float), axis=1, keepdims=True)
    labels = np.concatenate([source_labels, target_labels])
    table = Table.of(len(labels), vectors=pixels)
    names = [f"image {row} (a {label})" for row, label in enumerate(labels)]
    return DomainPair(table, labels, np.arange(len(labels)) >= len(source), names)


def _shrink(pixels: np.ndarray) -> np.ndarray:
    """To the target's format: 8×8, with the ink's box at full height and 6 columns wide."""
    image = Image.fromarray(pixels)
    ink = image.crop(image.getbbox())
    width = min(6, max(2, round(8 * ink.width / ink.height)))
    canvas = Image.new("L", (8, 8))
    canvas.paste(ink.resize((width, 8), Image.Resampling.BOX), ((8 - width) // 2, 0))
    return np.asarray(canvas)
