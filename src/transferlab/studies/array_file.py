"""A NumPy file that is written and read a row at a time, so memory does not grow with it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy


def write_rows(path: Path, count: int, rows: Iterable[np.ndarray]) -> None:
    with path.open("wb") as stream:
        for row in rows:
            if not stream.tell():
                header = {
                    "descr": row.dtype.str,
                    "fortran_order": False,
                    "shape": (count, *row.shape),
                }
                npy.write_array_header_1_0(stream, header)
            stream.write(row.tobytes())


def read_rows(path: Path, numbers: Iterable[int]) -> Iterator[np.ndarray]:
    with path.open("rb") as stream:
        npy.read_magic(stream)
        (_, *shape), _, kind = npy.read_array_header_1_0(stream)
        start, size = stream.tell(), int(np.prod(shape))
        for number in numbers:
            stream.seek(start + int(number) * size * kind.itemsize)
            yield np.fromfile(stream, kind, size).reshape(shape)
