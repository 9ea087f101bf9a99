"""The job that decodes a set of pictures."""

from hashlib import sha256

import numpy as np

from transferlab.datasets.reading import DatasetModule
from transferlab.jobs import Context, Job
from transferlab.storage import write_arrays
from transferlab.studies.array_file import read_rows, write_rows


class ReadPictures(Job[None]):
    stage = "data"

    dataset: DatasetModule

    def run(self, context: Context) -> None:
        pictures = self.dataset.code.load(context.files)
        path, count = context.output / "images.npy", len(pictures.labels)
        write_rows(path, count, pictures.images)
        contents = [sha256(image.tobytes()).hexdigest() for image in read_rows(path, range(count))]
        write_arrays(
            context.output / "labels.npz",
            labels=pictures.labels,
            class_names=pictures.class_names,
            groups=np.unique(contents, return_inverse=True)[1],
        )
