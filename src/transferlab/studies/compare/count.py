"""The job that makes one kind of features, as far as that needs no fitting."""

import numpy as np

from transferlab.datasets.table import Table
from transferlab.features.blocks import FeatureBlocks
from transferlab.jobs import Context, Job

VECTORS = "vectors.npy"


class CountFeatures(Job):
    """Its name is the kind's."""

    stage = "features"

    data: Job
    vectors: Job | None

    def run(self, context: Context) -> None:
        vectors = np.load(context.folders[self.vectors] / VECTORS) if self.vectors else None
        FeatureBlocks.of_kind(Table.read(context.folders[self.data]), self.name, vectors).write(
            context.output
        )
