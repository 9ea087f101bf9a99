"""The job that decodes a set of pictures."""

from hashlib import sha256
from importlib import import_module

import numpy as np

from transferlab.storage import write_arrays
from transferlab.studies.array_file import read_rows, write_rows
from transferlab.studies.context import Context


def run(context: Context) -> None:
    pictures = import_module(context.parameters["dataset"]).load(context.files)
    path, count = context.output / "images.npy", len(pictures.labels)
    write_rows(path, count, pictures.images)
    contents = [sha256(image.tobytes()).hexdigest() for image in read_rows(path, range(count))]
    write_arrays(
        context.output / "labels.npz",
        labels=pictures.labels,
        class_names=pictures.class_names,
        groups=np.unique(contents, return_inverse=True)[1],
    )
