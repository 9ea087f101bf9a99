"""A method that params.yaml picks by name. In a job's field, it joins that job's key."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Generic, TypeVar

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
