"""A data set that params.yaml picks by name. In a job's field, it joins that job's key."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from transferlab.datasets.files import DataFile, Local


@dataclass(frozen=True)
class Dataset:
    module: str
    files: Sequence[DataFile | Local]

    @property
    def is_private(self) -> bool:
        """A user's data must not show in a report, since that goes into git."""
        return not self.module.startswith("transferlab.")

    @property
    def code(self) -> ModuleType:
        return import_module(self.module)

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.module,)
