"""The job that makes features of a user's images without any pretraining."""

from transferlab.datasets.table import Table
from transferlab.features.counts import Counts
from transferlab.features.pixels import pixel_vectors
from transferlab.storage import read_arrays
from transferlab.studies.own.untyped import Context


def run(context: Context) -> None:
    vectors = pixel_vectors(read_arrays(context.inputs["data"] / "thumbnails.npz")["images"])
    Counts.of(Table.of(len(vectors), vectors=vectors)).write(context.output)
