"""The code that params.yaml picks by name. In a job's field, it becomes part of that job's key."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Generic, TypeVar

from transferlab.datasets.files import DataFile, Local
from transferlab.options import MethodOptions

Options = TypeVar("Options", bound=MethodOptions, covariant=True)


@dataclass(frozen=True)
class Method(Generic[Options]):
    name: str
    module: str
    options: Options

    @property
    def code(self) -> ModuleType:
        return import_module(self.module)

    @property
    def modules(self) -> tuple[str, ...]:
        return self.module, type(self.options).__module__, *self.options.imports

    @property
    def takes_source_rows(self) -> bool:
        """A few-shot classifier meets the source only through its encoder."""
        return self.options.uses_source and self.options.family != "few-shot"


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
