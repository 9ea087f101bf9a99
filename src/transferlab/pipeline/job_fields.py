"""A job's fields as JSON, for its key and its record, and back again to run it."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name

from pydantic import BaseModel, JsonValue

from transferlab.jobs import Job

TYPE, INPUT = "$type", "$job"
# Most values are of these types, which are the quickest to test for.
_PLAIN = str | int | float | None


def contents(value: object, place: str = "") -> Iterator[tuple[str, object]]:
    """The objects in a job's fields, each with its dotted place. Inputs are not looked into."""
    for name, part in _parts(value).items():
        if isinstance(part, _PLAIN):
            continue
        yield f"{place}{name}", part
        if not isinstance(part, Job):
            yield from contents(part, f"{place}{name}.")


def to_json(job: Job, path_of: Callable[[Job], str]) -> dict[str, JsonValue]:
    def encode(value: object) -> JsonValue:
        if isinstance(value, _PLAIN):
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
        return {TYPE: _type_name(value), **{n: encode(part) for n, part in _parts(value).items()}}

    # Sorted, so that a job cannot depend on an order that its key does not see.
    found: dict[str, JsonValue] = json.loads(json.dumps(record(job), sort_keys=True))
    return found


def from_json(value: JsonValue, job_at: Callable[[str], Job]) -> object:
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


def _parts(value: object) -> Mapping[str, object]:
    if is_dataclass(value):
        names = [field.name for field in fields(value)]
        return {n: getattr(value, n) for n in names if n != "after" or not isinstance(value, Job)}
    if isinstance(value, list | tuple):
        return {str(number): part for number, part in enumerate(value)}
    return value if isinstance(value, Mapping) else {}


def _type_name(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__qualname__}"
