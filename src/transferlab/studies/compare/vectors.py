"""The jobs that make a vector of each image without a backbone."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.files import Local
from transferlab.features.pixels import by_thumbnails, pixel_vectors
from transferlab.jobs import Context, Job
from transferlab.studies.compare.count import VECTORS
from transferlab.studies.compare.read import stored_pictures


class Pixels(Job):
    stage = "features"

    data: Job
    files: Sequence[Local]

    def run(self, context: Context) -> None:
        pictures = stored_pictures(context.folders[self.data], context.files)
        np.save(context.output / VECTORS, by_thumbnails(pictures.images, pixel_vectors))


class PretrainOnSource(Job):
    stage = "pretrain"
    neural = True

    data: Job
    files: Sequence[Local]
    steps: int

    def run(self, context: Context) -> None:
        from transferlab.methods.checkpoints import CheckpointFile

        pictures = stored_pictures(context.folders[self.data], context.files)
        encoder = pictures.pretrain(self.steps, context.device, CheckpointFile(context.checkpoints))
        for file in (encoder.shape, encoder.weights):
            (context.output / file.name).write_bytes(file.content)
        np.save(context.output / VECTORS, by_thumbnails(pictures.images, encoder.embed))
