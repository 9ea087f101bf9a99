"""What is made once of a data set's texts or images, for all of a multi-task study's networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Local
from transferlab.datasets.inputs import ImageInput, VectorInput
from transferlab.features.embedding import Embedding
from transferlab.features.pretrained import Pretrained
from transferlab.features.squares import Squares
from transferlab.jobs import Context, Job


class SqueezeImages(Job[list[Squares]]):
    """The list is empty if the data set has no image files."""

    stage = "features"

    data: Job[Dataset]
    folders: Sequence[Local]

    def run(self, context: Context) -> list[Squares]:
        table = context.result(self.data).table
        return [Squares.of(table)] if any(isinstance(x, ImageInput) for x in table.inputs) else []


@dataclass(frozen=True)
class TrunkInputs:
    """A backbone's vectors, or else small squares of any images."""

    embedding: Embedding | None = None
    squares: SqueezeImages | None = None
    folders: Sequence[Local] = ()
    """Where the images lie."""

    def beside(self, dataset: Dataset, context: Context) -> Dataset:
        table = dataset.table.beside(*(context.result(self.squares) if self.squares else ()))
        if self.embedding:
            table = table.beside(VectorInput(self.embedding.vectors(context).astype(float)))
        return replace(dataset, table=table)

    def backbone(self, context: Context) -> Pretrained | None:
        return self.embedding.backbone.pretrained(context) if self.embedding else None
