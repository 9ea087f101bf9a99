"""What a backbone's frozen part makes of each piece, on disk so that any number of them fit."""

import tempfile
import weakref
from collections.abc import Hashable

import torch
from torch import Tensor

from transferlab.errors import TransferlabError


class ActivationFile:
    """It has no name, and so goes with its process however that ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[Hashable, tuple[int, torch.Size]] = {}
        self._end = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._places

    def __setitem__(self, key: Hashable, activations: Tensor) -> None:
        try:
            self._file.seek(self._end)
            self._file.write(activations.cpu().contiguous().numpy().data)
            self._file.flush()
        except OSError as error:
            raise TransferlabError(
                f"the backbone's activations cannot be kept in {tempfile.gettempdir()} "
                f"({error.strerror}); set TMPDIR to a folder with more room"
            ) from error
        self._places[key], self._end = (self._end, activations.shape), self._file.tell()

    def __getitem__(self, key: Hashable) -> Tensor:
        start, shape = self._places[key]
        activations = torch.empty(shape)
        self._file.seek(start)
        self._file.readinto(activations.numpy().data)
        return activations
