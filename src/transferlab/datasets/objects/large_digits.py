"""500 MNIST digits (LeCun et al. 1998), enlarged for the pseudo-task generator. For the demo."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from transferlab.datasets.digit_files import MNIST, read_digits
from transferlab.datasets.pictures import SIDE, Pictures

FILES = (MNIST,)
TASK = "digits"


def load(files: Mapping[str, Path]) -> Pictures:
    images, labels = read_digits(files, MNIST)
    framed = (ImageOps.expand(Image.fromarray(image), 3) for image in images[::10])
    enlarged = (np.asarray(image.resize((SIDE, SIDE))) for image in framed)
    return Pictures(enlarged, labels[::10], np.arange(10).astype(str))
