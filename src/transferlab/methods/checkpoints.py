"""Tensors on disk, always as safetensors."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from transferlab.storage import write_bytes


def tensor_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    return save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()})


class CheckpointFile:
    """Where `train` keeps its latest state, so that an interrupted job can resume."""

    def __init__(self, folder: Path, name: str = "latest") -> None:
        self._path = folder / f"{name}.safetensors"

    def load(self) -> dict[str, Tensor] | None:
        try:
            return load_file(self._path)
        except (FileNotFoundError, SafetensorError):  # starting afresh gives the same result
            return None

    def save(self, state: dict[str, Tensor]) -> None:
        write_bytes(self._path, tensor_bytes(state))
