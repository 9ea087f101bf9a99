"""500 MNIST digits (LeCun et al. 1998), enlarged for the pseudo-task generator. For the demo."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.digit_files import MNIST, read_digits
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.squares import SIDE
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget

FILES = (MNIST,)
TASK = "digits"


def load(files: Mapping[str, Path]) -> Dataset:
    images, labels = read_digits(files, MNIST)
    framed = (ImageOps.expand(Image.fromarray(image), 3) for image in images[::10])
    pixels = PixelInput.on_disk(np.asarray(image.resize((SIDE, SIDE))) for image in framed)
    return Dataset.of(Table(len(pixels), [pixels]), [ClassTarget.of("digit", labels[::10])])
