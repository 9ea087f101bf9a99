"""The job that replaces a table's text by a backbone's embeddings."""

from transferlab.datasets.table import Table
from transferlab.features.backbones import embed_texts
from transferlab.features.counts import Counts
from transferlab.studies.own.untyped import Context


def run(context: Context) -> None:
    table = Table.read(context.inputs["data"])
    vectors = embed_texts(context.parameters["backbone"], table.texts, context.device)
    Counts.of(table.with_texts_as(vectors)).write(context.output)
