"""The jobs that make a vector of each text or image."""

from collections.abc import Sequence

import numpy as np

from transferlab.comparison.prepared import embed_texts
from transferlab.datasets.files import Local
from transferlab.datasets.table import Table
from transferlab.features.backbones.settings import Backbone
from transferlab.features.pixels import pixel_vectors
from transferlab.features.pretrained import Pretrained
from transferlab.studies.compare.count import VECTORS
from transferlab.studies.compare.example_files import stored_examples
from transferlab.studies.compare.read import stored_pictures
from transferlab.studies.jobs import Context, Job


class Embed(Job):
    stage = "features"
    neural = True

    data: Job
    backbone: Backbone
    weights: Local | None
    """A backbone in a local folder, so that its files are part of the key."""


class EmbedTexts(Embed):
    characters: int

    def run(self, context: Context) -> None:
        data, backbone = context.folders[self.data], Pretrained.of(self.backbone)
        rows = Table.read(data), stored_examples(data)
        np.save(
            context.output / VECTORS, embed_texts(*rows, backbone, self.characters, context.device)
        )


class EmbedImages(Embed):
    files: Sequence[Local]

    def run(self, context: Context) -> None:
        pictures = stored_pictures(context.folders[self.data], context.files)
        np.save(
            context.output / VECTORS, pictures.embed(Pretrained.of(self.backbone), context.device)
        )


class Pixels(Job):
    stage = "features"

    data: Job

    def run(self, context: Context) -> None:
        pictures = stored_pictures(context.folders[self.data], {})
        np.save(context.output / VECTORS, pixel_vectors(pictures.thumbnails))


class PretrainOnSource(Job):
    stage = "pretrain"
    neural = True

    data: Job
    steps: int

    def run(self, context: Context) -> None:
        from transferlab.studies.weights import CheckpointFile

        pictures = stored_pictures(context.folders[self.data], {})
        encoder = pictures.pretrain(self.steps, context.device, CheckpointFile(context.checkpoints))
        for file in (encoder.shape, encoder.weights):
            (context.output / file.name).write_bytes(file.content)
        np.save(context.output / VECTORS, encoder.embed(pictures.thumbnails))
