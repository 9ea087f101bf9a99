"""MTFL (Zhang, Luo, Loy, Tang 2014): faces with five landmarks, pose, smile, glasses and gender.

It has no face boxes. Test images are tight crops already, and are only resized. Training images
are loose, so each is cut to a window around its landmarks, within which training jitters further.
"""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from transferlab.datasets.archives import read_zip
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Download
from transferlab.datasets.inputs import ResizedPixelInput
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.targets.points import PointsTarget
from transferlab.datasets.targets.pose import PoseTarget
from transferlab.errors import TransferlabError

ARCHIVE = Download("MTFL.zip", ("https://mmlab.ie.cuhk.edu.hk/projects/TCDCN/data/MTFL.zip",), None)
FILES = (ARCHIVE,)
TASK = "landmarks"
ALL_TASKS = "tcdcn"
LANDMARKS = ["left eye", "right eye", "nose", "left mouth corner", "right mouth corner"]
TARGETS = (
    PointsTarget("landmarks", LANDMARKS),
    PoseTarget("pose", ["left profile", "left", "frontal", "right", "right profile"]),
    ClassTarget("smile", ["smiling", "not smiling"]),
    ClassTarget("glasses", ["glasses", "no glasses"]),
    ClassTarget("gender", ["male", "female"]),
)
TEST_SIDE = 48
WINDOW_SIDE = 72
# The window's width, in units of the landmarks' root mean square distance from their centre.
WINDOW_SPAN = 9.0
NOTES = ("A mirror may hold fewer than MTFL's 10,000 training faces.",)


def load(files: Mapping[str, Path]) -> Dataset:
    """The test faces come first. A person's faces are one group."""
    lists = read_zip(files[ARCHIVE.name], r"(training|testing)\.txt")
    pictures = read_zip(files[ARCHIVE.name], r"([^/]+/[^/]+\.jpg)")
    if len(lists) < 2:
        raise TransferlabError(f"{ARCHIVE.name} needs both training.txt and testing.txt")
    test, training = (_lines(lists[(name,)]) for name in ("testing", "training"))
    count, paths = len(test + training), [path for path, *_ in test + training]
    images = np.zeros((count, WINDOW_SIDE, WINDOW_SIDE), np.uint8)
    sides = np.where(np.arange(count) < len(test), TEST_SIDE, WINDOW_SIDE)
    sizes, landmarks = np.zeros((count, 2), int), np.zeros((count, 10))
    for row, (path, *numbers) in enumerate(test + training):
        if len(numbers) != 14 or (path,) not in pictures:
            raise TransferlabError(
                f"{ARCHIVE.name}: {path} lacks its image or some of its 14 values"
            )
        image = Image.open(io.BytesIO(pictures[(path,)])).convert("L")
        points, side = np.array(numbers[:10], float).reshape(2, 5).T, sides[row]
        if row >= len(test):
            span = round(WINDOW_SPAN * points.var(axis=0).sum() ** 0.5)
            corner = (points.mean(axis=0) - span / 2).round()
            image, points = image.crop((*corner, *(corner + span))), points - corner
        images[row, :side, :side] = np.asarray(
            image.resize((side, side), Image.Resampling.BILINEAR)
        )
        sizes[row], landmarks[row] = image.size, points.ravel()
    gender, smile, glasses, pose = np.array([line[11:] for line in test + training], int).T - 1
    dataset = Dataset.of(
        Table(count, [ResizedPixelInput(images, sides, sizes)]),
        list(zip(TARGETS, [landmarks, pose, smile, glasses, gender], strict=True)),
        groups=np.array(
            [one.rpartition("_")[0] if one.startswith("lfw") else one for one in paths]
        ),
        row_names=paths,
    )
    return replace(dataset, fixed_rows={"test": np.arange(len(test))}, notes=NOTES)


def _lines(listing: bytes) -> list[list[str]]:
    return list(filter(None, map(str.split, listing.decode().replace("\\", "/").splitlines())))
