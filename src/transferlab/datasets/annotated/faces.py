"""MTFL (Zhang, Luo, Loy, Tang 2014): faces with five landmarks, pose, smile, glasses and gender.

It has no face boxes. Test images are tight crops already, and are only resized. Training images
are loose, so each is cut to a window around its landmarks, within which training jitters further.
"""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from transferlab.datasets.archives import read_zip
from transferlab.datasets.files import Download
from transferlab.errors import TransferlabError

ARCHIVE = Download("MTFL.zip", ("https://mmlab.ie.cuhk.edu.hk/projects/TCDCN/data/MTFL.zip",), None)
FILES = (ARCHIVE,)
TASK = "landmarks"
CLASSES = {
    "pose": ("left profile", "left", "frontal", "right", "right profile"),
    "smile": ("smiling", "not smiling"),
    "glasses": ("glasses", "no glasses"),
    "gender": ("male", "female"),
}
TASKS = ("landmarks", *CLASSES)
TEST_SIDE = 48
WINDOW_SIDE = 72
# The window's width, in units of the landmarks' root mean square distance from their centre.
WINDOW_SPAN = 9.0


def load(files: Mapping[str, Path]) -> dict[str, dict[str, np.ndarray]]:
    """Landmarks are (faces, 5, x then y), from −1 to 1 across the stored image."""
    lists = read_zip(files[ARCHIVE.name], r"(training|testing)\.txt")
    pictures = read_zip(files[ARCHIVE.name], r"([^/]+/[^/]+\.jpg)")
    if len(lists) < 2:
        raise TransferlabError(f"{ARCHIVE.name} needs both training.txt and testing.txt")
    return {
        part: _read(lists[(name,)].decode(), pictures, windowed=part == "training")
        for part, name in (("training", "training"), ("test", "testing"))
    }


def _read(
    listing: str, pictures: Mapping[tuple[str, ...], bytes], windowed: bool
) -> dict[str, np.ndarray]:
    images, landmarks, attributes, people, shapes = [], [], [], [], []
    for path, *numbers in filter(None, map(str.split, listing.replace("\\", "/").splitlines())):
        if len(numbers) != 14 or (path,) not in pictures:
            raise TransferlabError(
                f"{ARCHIVE.name}: {path} lacks its image or some of its 14 values"
            )
        image = Image.open(io.BytesIO(pictures[(path,)])).convert("L")
        points = np.array(numbers[:10], float).reshape(2, 5).T
        corner, size = np.zeros(2), np.array(image.size)
        if windowed:
            span = round(WINDOW_SPAN * points.var(axis=0).sum() ** 0.5)
            corner, size = (points.mean(axis=0) - span / 2).round(), np.array([span, span])
        side = WINDOW_SIDE if windowed else TEST_SIDE
        crop = image.crop((*corner, *(corner + size)))
        images.append(np.asarray(crop.resize((side, side), Image.Resampling.BILINEAR)))
        landmarks.append(2 * (points - corner) / size - 1)
        attributes.append([int(number) - 1 for number in numbers[10:]])
        shapes.append(size)
        people.append(path.rpartition("_")[0] if path.startswith("lfw") else path)
    found = dict(zip(("gender", "smile", "glasses", "pose"), np.transpose(attributes), strict=True))
    found["shapes"] = np.array(shapes)
    groups = np.unique(people, return_inverse=True)[1]
    return found | {
        "images": np.array(images),
        "landmarks": np.array(landmarks, np.float32),
        "groups": groups,
    }
