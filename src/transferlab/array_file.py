"""An array that is written and read a row at a time, so that memory does not grow with it."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from pathlib import Path
from typing import IO, Any, Self

import numpy as np


class ArrayFile:
    """A job's result may hold one. Unlike a memory map, it keeps no row that has been read."""

    def __init__(self, stream: IO[bytes], shape: Sequence[int], dtype: str) -> None:
        self._stream, self.shape, self.dtype = stream, tuple(shape), np.dtype(dtype)
        self.ndim = len(shape)
        weakref.finalize(self, stream.close)

    @classmethod
    def of(cls, rows: Iterable[np.ndarray]) -> Self:
        """The rows, which must have one shape and type, go into a temporary file."""
        stream, count, forms = tempfile.TemporaryFile(), 0, set()  # noqa: SIM115 (closed with it)
        for row in rows:
            stream.write(row.tobytes())
            forms.add((row.shape, row.dtype.str))
            count += 1
        stream.flush()
        if len(forms) != 1:
            raise ValueError(f"an array's rows need one shape and type, but have {sorted(forms)}")
        shape, dtype = forms.pop()
        return cls(stream, (count, *shape), dtype)

    def copy_to(self, path: Path) -> None:
        self._stream.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(self._stream, copy)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> np.ndarray:
        """One row, or those that a slice or an array picks, as NumPy would give them."""
        rows, size = np.arange(len(self))[index], prod(self.shape[1:]) * self.dtype.itemsize
        found = np.empty(rows.shape + self.shape[1:], self.dtype)
        for row, place in zip(
            rows.flat, found.reshape(rows.size, prod(self.shape[1:])), strict=True
        ):
            place[:] = np.frombuffer(os.pread(self._stream.fileno(), size, row * size), self.dtype)
        return found
