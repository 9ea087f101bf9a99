"""The job that makes a task's features from a backbone's vectors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from transferlab.datasets.table import Table
from transferlab.features.embedding import EmbedPart, FetchBackbone, joined_vectors
from transferlab.jobs import Context
from transferlab.storage import write_json
from transferlab.studies.domains.features import BACKBONE_FILE, Features
from transferlab.studies.domains.prepare import ORIGIN_ROWS


class JoinEmbeddings(Features):
    """A backbone's vectors in place of the texts or images, beside any other columns."""

    backbone: FetchBackbone
    parts: Sequence[EmbedPart]

    def run(self, context: Context) -> None:
        from transferlab.features.blocks import FeatureBlocks

        folder = context.folders[self.data]
        vectors = joined_vectors(self.parts, context)[np.load(folder / ORIGIN_ROWS)]
        table = Table.read(folder)
        table = replace(table, vectors=np.hstack([table.vectors, vectors.astype(float)]))
        FeatureBlocks.of(table, "none").write(context.output)
        used = self.backbone.backbone
        # A folder's path may name its owner, and the report goes into git.
        name = Path(used.name).name if self.backbone.weights else used.name
        size = f", {used.image_size} px" if used.image_size else ""
        write_json(context.output / BACKBONE_FILE, name + size)
