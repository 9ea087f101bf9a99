"""The job that embeds a user's images with a backbone."""

import numpy as np

from transferlab.datasets.table import Table
from transferlab.features.counts import Counts
from transferlab.features.kinds import Backbone
from transferlab.features.pretrained import Pretrained
from transferlab.storage import read_json
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.untyped import Context


def run(context: Context) -> None:
    paths = [
        context.files[top] / rest for top, rest in read_json(context.inputs["data"] / "paths.json")
    ]
    # Source images of other classes serve only for pretraining, so they are not embedded.
    rows = np.flatnonzero(stored_examples(context.inputs["data"]).has_label)
    backbone = Pretrained.of(Backbone(**context.parameters["backbone"]))
    found = backbone.embed_images([paths[row] for row in rows], context.device)
    vectors = np.zeros((len(paths), found.shape[1]))
    vectors[rows] = found
    Counts.of(Table.of(len(paths), vectors=vectors)).write(context.output)
