"""The job that keeps a data set's images at their own size and in their colours, for a backbone."""

import io
from collections.abc import Iterator

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.named import Dataset
from transferlab.jobs import Context, Job

CLASSES_FILE = "classes.npy"
"""Each image's class name, to check its order against the copies that episodes are drawn from."""


class StoreOriginals(Job):
    stage = "data"

    dataset: Dataset
    side: int
    per_class: int | None

    def run(self, context: Context) -> None:
        from transferlab.datasets.image_files import store_images

        found: ImageSet = self.dataset.code.load(context.files, self.side).sample(self.per_class)
        store_images(_encoded(found.images), context.output, context.files)
        np.save(context.output / CLASSES_FILE, found.classes)


def _encoded(images: np.ndarray) -> Iterator[bytes]:
    from PIL import Image

    for pixels in images:
        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "PNG")
        yield stream.getvalue()
