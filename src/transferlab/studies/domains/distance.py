"""The job that measures the distance between a task's domains. It reads no label."""

from transferlab.evaluation.distance import proxy_a_distance
from transferlab.evaluation.splits import generator
from transferlab.features.scaling import Scaling
from transferlab.storage import write_json
from transferlab.studies.context import Context
from transferlab.studies.domains.protocol import Rows


def run(context: Context) -> None:
    rows = Rows.read(context.inputs["data"], context.inputs["features"])
    features = Scaling.fit(rows.counts).transform(rows.counts)
    distance = proxy_a_distance(features, rows.is_target, rows.groups, generator("distance"))
    write_json(context.output / "distance.json", distance)
