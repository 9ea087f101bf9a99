"""Finding methods and data sets by name.

A method's file imports torch or scikit-learn, which planning must not. So only its `Options`
class is executed here, together with the imports that such a class needs.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from transferlab.errors import ParameterError, TransferlabError, unknown
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.options import BASELINE, MethodOptions
from transferlab.studies.validation import validate

PACKAGE = Path(__file__).parents[1]
LIGHT_MODULE = re.compile(r"typing|pydantic|transferlab(\.\w+)*\.options")

MethodEntry = dict[str, Any] | None
"""A method's settings in params.yaml. The key `use` runs a method under another name."""


@dataclass(frozen=True)
class Method:
    name: str
    module: str
    options: MethodOptions
    also_imports: tuple[str, ...] = ()
    """What it, or its job, imports by name."""

    @property
    def modules(self) -> tuple[str, ...]:
        return self.module, *self.also_imports

    @property
    def takes_source_rows(self) -> bool:
        """A few-shot classifier meets the source only through its encoder."""
        return self.options.uses_source and not isinstance(self.options, ClassifierOptions)

    @property
    def stage(self) -> str:
        """The rule that fits it to rows of features."""
        return self.options.stage

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "module": self.module,
            "options": self.options.model_dump(mode="json"),
            "transductive": self.options.transductive,
            "uses_source": self.options.uses_source,
        }


@cache
def declared_options(source: bytes, module: str) -> type[MethodOptions] | None:
    """The `Options` class in a method's source, or None if the file is only a helper."""
    kept: list[ast.stmt] = []
    for node in ast.parse(source, filename=module).body:
        if isinstance(node, ast.ImportFrom) and LIGHT_MODULE.fullmatch(node.module or ""):
            kept.append(node)
        elif isinstance(node, ast.ClassDef) and node.name == "Options":
            namespace: dict[str, Any] = {"__name__": module}
            exec(compile(ast.Module([*kept, node], []), module, "exec"), namespace)
            options: type[MethodOptions] = namespace["Options"]
            return options
    return None


@cache
def packaged_methods(*packages: str) -> dict[str, tuple[str, type[MethodOptions]]]:
    """Each method in the given packages under `methods/`: its module and its options."""
    found = {}
    for package in packages:
        for path in sorted(PACKAGE.joinpath("methods", *package.split(".")).glob("[!_]*.py")):
            module = f"transferlab.methods.{package}.{path.stem}"
            light = not package.startswith(
                ("fewshot", "multitask", "boosting", "linear", "learners")
            )
            if options := (
                import_module(module).Options
                if light
                else declared_options(path.read_bytes(), module)
            ):
                found[path.stem.replace("_", "-")] = (module, options)
    return found


def resolve_methods(
    entries: Mapping[str, MethodEntry], packages: Sequence[str], path: str, folder: Path
) -> dict[str, Method]:
    """Validate a block of methods from params.yaml. The study folder's `methods/` adds to ours."""
    available = packaged_methods(*packages)
    own = {file.stem.replace("_", "-"): file for file in (folder / "methods").glob("[!_]*.py")}
    methods = {}
    for name, entry in entries.items():
        settings = dict(entry or {})
        used = str(settings.pop("use", name))
        if used in available and used in own:
            raise ParameterError(
                f"{path}.{name}", f"rename methods/{own[used].name}: the name is taken"
            )
        if used not in available and used not in own:
            raise ParameterError(f"{path}.{name}", unknown("method", used, [*available, *own]))
        module, kind = available.get(used) or _own_method(own[used])
        options = validate(kind, settings, f"{path}.{name}")
        methods[name] = Method(name, module, options, options.imports)
        if name == BASELINE and used in available and methods[name].takes_source_rows:
            raise ParameterError(f"{path}.{name}", f"{used} uses the source, so it is no baseline")
    return methods


def _own_method(file: Path) -> tuple[str, type[MethodOptions]]:
    module = f"methods.{file.stem}"
    try:
        options = declared_options(file.read_bytes(), module)
    except (SyntaxError, NameError, ImportError, TypeError) as error:
        raise TransferlabError(
            f"methods/{file.name}: {error}. Its Options class may use only names imported from "
            "typing, pydantic and transferlab's options modules."
        ) from error
    if options is None or not issubclass(options, MethodOptions):
        raise TransferlabError(f"methods/{file.name} needs a `class Options(MethodOptions)`")
    return module, options


def resolve_dataset(name: str, package: str, path: str) -> Any:
    """The module of a data set in `datasets/<package>/`. These import nothing heavy."""
    files = (PACKAGE / "datasets" / package).glob("[!_]*.py")
    available = [file.stem.replace("_", "-") for file in files]
    if name not in available:
        raise ParameterError(path, unknown("data set", name, available))
    return import_module(f"transferlab.datasets.{package}.{name.replace('-', '_')}")
