"""The job that keeps a data set's images at their own size and in their colours, for a backbone."""

import io
from collections.abc import Iterator

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.inputs import ImageInput
from transferlab.datasets.reading import DatasetModule
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.jobs import Context, Job


def dataset_of(images: ImageFiles, classes: np.ndarray) -> Dataset:
    table = Table(len(images), [ImageInput(images)])
    return Dataset.of(table, [ClassTarget.of("class", classes)], groups=np.arange(len(images)))


class StoreOriginals(Job[Dataset]):
    stage = "data"

    dataset: DatasetModule
    side: int
    per_class: int | None

    def run(self, context: Context) -> Dataset:
        found: ImageSet = self.dataset.code.load(context.files, self.side).sample(self.per_class)
        images = ImageFiles.given(_encoded(found.images)).kept_in(context.output)
        return dataset_of(images, found.classes)


def _encoded(images: np.ndarray) -> Iterator[bytes]:
    from PIL import Image

    for pixels in images:
        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "PNG")
        yield stream.getvalue()
