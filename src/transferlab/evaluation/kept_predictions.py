"""The file in which a job keeps what it predicted for each test row.

It is NumPy arrays one after another in one xz stream, where the rows and labels that repeats
share take almost no room. The first array is JSON: the format, and a header for each block. The
others are each block's columns. Nothing is rounded.
"""

import json
import lzma
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from transferlab.errors import TransferlabError

PREDICTIONS_FILE = "predictions.npy.xz"
PREDICTIONS_FORMAT = 1


@dataclass(frozen=True)
class BlockHeader:
    """What the rows of one block have in common."""

    method: str
    task: str
    budget: float
    repeat: int
    variant: str
    """Empty for the main run. Else what its metric's name ends in, such as `shuffled_50`."""
    classes: list[str] | None
    """The names that labels and predictions are positions in; None if they are numbers."""
    columns: list[str]


Block = tuple[BlockHeader, list[np.ndarray]]


def write_blocks(path: Path, blocks: Sequence[Block]) -> None:
    index = {"format": PREDICTIONS_FORMAT, "blocks": [asdict(header) for header, _ in blocks]}
    columns = [column for _, block in blocks for column in block]
    with lzma.open(path, "wb", preset=2) as stream:
        for array in [np.array(json.dumps(index).encode()), *columns]:
            npy.write_array(stream, array, allow_pickle=False)


def read_blocks(path: Path, method: str) -> Iterator[Block]:
    with lzma.open(path) as stream:
        index = json.loads(npy.read_array(stream).item())
        if index["format"] > PREDICTIONS_FORMAT:
            raise TransferlabError(f"{path} was written by a newer transferlab")
        headers = [BlockHeader(**header) for header in index["blocks"]]
        if any(header.method == method for header in headers):
            for header in headers:
                columns = [npy.read_array(stream) for _ in header.columns]
                if header.method == method:
                    yield header, columns


def narrowed(column: np.ndarray) -> np.ndarray:
    """Whole numbers in the smallest type that holds them."""
    if column.dtype.kind not in "iu" or not column.size:
        return column
    return column.astype(np.result_type(*map(np.min_scalar_type, (column.min(), column.max()))))
