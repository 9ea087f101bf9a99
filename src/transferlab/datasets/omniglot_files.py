"""Omniglot (Lake, Salakhutdinov, Tenenbaum 2015): handwritten characters of 50 alphabets."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from transferlab.datasets.archives import read_zip
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.image_set import ImageSet

ADDRESS = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"


def decode(content: bytes, size: int) -> np.ndarray:
    image = ImageOps.invert(Image.open(io.BytesIO(content)).convert("L"))
    return np.asarray(image.resize((size, size), Image.Resampling.LANCZOS))


def read_alphabets(path: Path, size: int) -> Dataset:
    members = read_zip(path, r"([^/]+)/(character\d+)/([^/]+)\.png")
    images = np.stack([decode(content, size) for content in members.values()])
    return ImageSet.of(images, [f"{alphabet}/{character}" for alphabet, character, _ in members])
