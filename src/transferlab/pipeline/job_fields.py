"""A job's fields as JSON, for its key and its record, and back again to run it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel, JsonValue

from transferlab.jobs import PLAIN, Job, parts_of

TYPE, INPUT = "$type", "$job"


def to_json(job: Job[Any], path_of: Callable[[Job[Any]], str]) -> dict[str, JsonValue]:
    def encode(value: object) -> JsonValue:
        if isinstance(value, PLAIN):
            return value
        if isinstance(value, Job):
            return {INPUT: path_of(value)}
        if isinstance(value, BaseModel):
            return {TYPE: _type_name(value), **value.model_dump(mode="json")}
        if isinstance(value, list | tuple):
            return list(map(encode, value))
        if is_dataclass(value):
            return record(value)
        if isinstance(value, Mapping):
            return {name: encode(part) for name, part in value.items()}
        raise TypeError(f"job {job.name} holds a {type(value).__name__}, which has no JSON form")

    def record(value: object) -> dict[str, JsonValue]:
        return {TYPE: _type_name(value), **{n: encode(part) for n, part in parts_of(value).items()}}

    # Sorted, so that a job cannot depend on an order that its key does not see.
    found: dict[str, JsonValue] = json.loads(json.dumps(record(job), sort_keys=True))
    return found


def from_json(value: JsonValue, job_at: Callable[[str], Job[Any]]) -> object:
    if isinstance(value, list):
        return tuple(from_json(part, job_at) for part in value)
    if not isinstance(value, dict):
        return value
    if INPUT in value:
        return job_at(str(value[INPUT]))
    kind: type = resolve_name(str(value[TYPE])) if TYPE in value else dict
    parts = {name: part for name, part in value.items() if name != TYPE}
    if issubclass(kind, BaseModel):
        return kind.model_validate(parts, strict=False)
    return kind(**{name: from_json(part, job_at) for name, part in parts.items()})


def _type_name(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__qualname__}"
