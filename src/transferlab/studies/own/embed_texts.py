"""The job that replaces a table's text by a backbone's embeddings."""

from transferlab.datasets.table import Table
from transferlab.features.counts import Counts
from transferlab.features.kinds import Backbone
from transferlab.features.pretrained import Pretrained
from transferlab.studies.own.untyped import Context


def run(context: Context) -> None:
    table = Table.read(context.inputs["data"])
    backbone = Pretrained.of(Backbone(**context.parameters["backbone"]))
    vectors = backbone.embed_texts(table.texts, context.device)
    Counts.of(table.with_texts_as(vectors)).write(context.output)
