"""The parts of a fitted model, each of which saves itself. Nothing here uses pickle.

A part is a frozen dataclass of arrays, plain values and other parts. Its module, its name and its
fields are part of the saved model's format.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any, Self

import numpy as np

STRUCTURE, ARRAYS = "parts.json", "weights.npz"


class CannotBeSaved(Exception):
    """The message says why."""


@dataclass(frozen=True)
class File:
    """Content in a library's own format, which is stored as it is."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Part:
    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


def is_built_in(value: object) -> bool:
    """Not so for a plug-in's subclass, whose code would be lost."""
    return isinstance(value, Part) and type(value).__module__.startswith("transferlab.")


def pack(part: Part) -> dict[str, bytes]:
    """The files that hold `part`, by name."""
    files: dict[str, bytes] = {}
    arrays: dict[str, np.ndarray] = {}
    parts: list[Part] = []

    def describe(value: object) -> object:
        if isinstance(value, Part) and is_built_in(value):
            for number, earlier in enumerate(parts):
                if earlier is value:  # shared by several, and so saved and run only once
                    return {"same": number}
            kind = f"{type(value).__module__}.{type(value).__name__}"
            state = {name: describe(item) for name, item in value.state().items()}
            parts.append(value)
            return {"part": kind, "state": state}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        if isinstance(value, File):
            name = f"{len(files) + 1}-{value.name}" if value.name in files else value.name
            files[name] = value.content
            return {"file": name}
        if isinstance(value, list | tuple):
            return list(map(describe, value))
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        raise CannotBeSaved(f"it holds a {type(value).__name__}, which has no saved form")

    structure, stream = json.dumps(describe(part)), io.BytesIO()
    np.savez_compressed(stream, allow_pickle=False, **arrays)
    return files | {STRUCTURE: structure.encode(), ARRAYS: stream.getvalue()}


def unpack(files: Mapping[str, bytes]) -> Any:
    arrays = np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False)
    parts: list[Part] = []

    def build(value: Any) -> Any:
        match value:
            case {"part": kind, "state": state}:
                parts.append(_class_of(kind).from_state({k: build(v) for k, v in state.items()}))
                return parts[-1]
            case {"same": number}:
                return parts[number]
            case {"array": name}:
                return arrays[name]
            case {"file": name}:
                return File(name.rpartition("-")[2], files[name])
            case list():
                return list(map(build, value))
        return value

    return build(json.loads(files[STRUCTURE]))


def _class_of(kind: str) -> type[Part]:
    module, _, name = kind.rpartition(".")
    found = getattr(import_module(module), name) if module.startswith("transferlab.") else None
    if not (isinstance(found, type) and issubclass(found, Part)):
        raise ValueError(f"{kind} is not a part of a model")
    return found
