"""The jobs that put a user's texts or images through a backbone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.comparison.embedded import embedded_rows, picked, scattered
from transferlab.datasets.files import Local
from transferlab.features.embedding import EmbedPart, joined_vectors
from transferlab.jobs import Context, Job
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.compare.count import VECTORS
from transferlab.studies.compare.example_files import stored_examples
from transferlab.studies.stored_items import stored_items

ROWS = "rows.npz"


class PickRows(Job):
    """Those that every backbone embeds."""

    stage = "data"

    data: Job
    files: Sequence[Local]
    characters: int

    def run(self, context: Context) -> None:
        data = context.folders[self.data]
        items = stored_items(data, context.files)
        rows = embedded_rows(items, stored_examples(data), self.characters)
        write_arrays(context.output / ROWS, rows=rows, count=np.array(len(items)))


class EmbedRows(EmbedPart):
    rows: PickRows

    def items(self, context: Context) -> Sequence[Any]:
        return picked(super().items(context), stored_rows(context.folders[self.rows]))


class JoinParts(Job):
    stage = "features"

    rows: PickRows
    parts: Sequence[EmbedRows]

    def run(self, context: Context) -> None:
        stored = read_arrays(context.folders[self.rows] / ROWS)
        vectors = joined_vectors(self.parts, context)
        np.save(context.output / VECTORS, scattered(vectors, stored["rows"], int(stored["count"])))


def stored_rows(folder: Path) -> np.ndarray:
    return np.asarray(read_arrays(folder / ROWS)["rows"])
