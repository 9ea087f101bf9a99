"""CIFAR-FS (Bertinetto et al. 2019): CIFAR-100's photographs, split by class for episodes."""

import io
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from transferlab.datasets.archives import read_zip
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Download
from transferlab.datasets.image_set import ImageSet
from transferlab.errors import TransferlabError

ARCHIVE = Download(
    "cifar100.zip", ("https://drive.google.com/uc?id=1pTsCCMDj45kzFYgrnO67BWVbKs48Q3NI",), None
)
OWN_SIDE = 32
CLASSES = {"train": 64, "val": 16, "test": 20}


def read_split(path: Path, split: str, size: int) -> Dataset:
    """A repeated picture is used once, and not at all if it stands in two classes."""
    lists = read_zip(path, rf"splits/bertinetto/({split})\.txt")
    wanted = set(lists[split,].decode().split())
    classes_of: dict[bytes, set[str]] = defaultdict(set)
    for (name, _), content in read_zip(path, r"data/([^/]+)/([^/]+)\.png").items():
        classes_of[_pixels(content, f"{path.name}, class {name}")].add(name)
    kept = {
        pixels: min(names)
        for pixels, names in classes_of.items()
        if len(names) == 1 and names <= wanted
    }
    # No checksum is published, so the archive's structure is all that can be checked.
    if (found := len(set(kept.values()))) != CLASSES[split]:
        raise TransferlabError(
            f"{path.name} has {found} classes in its split {split}, not {CLASSES[split]}"
        )
    images = (Image.frombytes("RGB", (OWN_SIDE, OWN_SIDE), pixels) for pixels in kept)
    resized = [image.resize((size, size), Image.Resampling.LANCZOS) for image in images]
    return ImageSet.of(np.array(resized), list(kept.values()))


def _pixels(content: bytes, place: str) -> bytes:
    try:
        image = Image.open(io.BytesIO(content), formats=["PNG"]).convert("RGB")
    except OSError as error:
        raise TransferlabError(f"{place}: an image cannot be read") from error
    if image.size != (OWN_SIDE, OWN_SIDE):
        raise TransferlabError(f"{place}: an image is not {OWN_SIDE} pixels square")
    return image.tobytes()
