"""The job that measures the distance between a task's domains. It reads no label."""

import numpy as np

from transferlab.datasets.sampling import generator
from transferlab.jobs import Context, Job
from transferlab.methods.distance import proxy_a_distance
from transferlab.storage import write_json
from transferlab.studies.domains.features import Features
from transferlab.studies.domains.prepare import ReadDomains


class MeasureDistance(Job):
    stage = "fit"

    data: ReadDomains
    features: Features

    def run(self, context: Context) -> None:
        from transferlab.features.featuriser import Featuriser
        from transferlab.studies.domains.protocol import Rows

        rows = Rows.read(context.folders[self.data], context.folders[self.features])
        features = Featuriser.fit(rows.counts, np.ones(len(rows.counts), bool)).transform(
            rows.counts
        )
        distance = proxy_a_distance(features, rows.is_target, rows.groups, generator("distance"))
        write_json(context.output / "distance.json", distance)
