"""The jobs that make a task's features, as far as that needs no fitting."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError
from transferlab.storage import write_json
from transferlab.studies.backbones import EmbedPart, FetchBackbone, joined_vectors
from transferlab.studies.domains.prepare import ORIGIN_ROWS, ReadDomains
from transferlab.studies.jobs import Context, Job

BACKBONE_FILE = "backbone.json"


class Features(Job):
    """It writes `Counts`."""

    stage = "features"

    data: ReadDomains


class CountWords(Features):
    """The data's own words, levels and numbers."""

    def run(self, context: Context) -> None:
        from transferlab.datasets.image_files import has_images
        from transferlab.features.counts import Counts

        if has_images(context.folders[self.data]):
            raise TransferlabError("images need a `backbone`, such as facebook/dinov2-small")
        Counts.of(Table.read(context.folders[self.data])).write(context.output)


class JoinEmbeddings(Features):
    """A backbone's vectors in place of the texts or images, beside any other columns."""

    backbone: FetchBackbone
    parts: Sequence[EmbedPart]

    def run(self, context: Context) -> None:
        from transferlab.features.counts import Counts

        folder = context.folders[self.data]
        vectors = joined_vectors(self.parts, context)[np.load(folder / ORIGIN_ROWS)]
        table = Table.read(folder)
        table = replace(table, vectors=np.hstack([table.vectors, vectors.astype(float)]))
        Counts.of(table, "none").write(context.output)
        write_json(context.output / BACKBONE_FILE, self.backbone.pinned(context).model_dump())
