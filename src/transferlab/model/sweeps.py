"""`{sweep: [...]}` in a method's settings: the grid that it makes, checked at planning."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Annotated, TypeAlias, TypeVar

from pydantic import Discriminator, Tag

from transferlab.errors import ParameterError
from transferlab.model.method import Method, Options
from transferlab.settings import Settings
from transferlab.validation import SWEEP, validate

MOST_SETTINGS = 64
# The report files a method under each of these, so they cannot change from split to split.
TRAITS = {
    "transductive": "sees the unlabelled test rows",
    "uses_source": "uses the source",
    "uses_target_labels": "uses target labels",
}

Point: TypeAlias = tuple[dict[str, str], object]
"""The swept values by their dotted keys, and the settings that have them filled in."""


def is_sweep(value: object) -> bool:
    return isinstance(value, dict) and SWEEP in value


def _form(given: object) -> str:
    inner = given.values() if isinstance(given, dict) else ()
    return "[swept]" if any(is_sweep(v) or _form(v) == "[swept]" for v in inner) else "[plain]"


Block = TypeVar("Block", bound=Settings)
Sweepable: TypeAlias = Annotated[
    Annotated[Block, Tag("[plain]")] | Annotated[dict[str, object], Tag("[swept]")],
    Discriminator(_form),
]
"""A block of a study's settings. With a sweep, it stays as written until the plan checks it."""


def method_of(
    name: str,
    module: str,
    settings: Mapping[str, object],
    place: str,
    build: Callable[[dict[str, object]], Options],
) -> Method[Options]:
    """`build` validates settings that have no sweep. `place` is their path in params.yaml."""
    sweep = [Method(name, module, one, values=at) for at, one in _built(settings, place, build)]
    if len(sweep) == 1:
        return Method(name, module, sweep[0].options)
    _require_choosable(sweep, place)
    return Method(name, module, sweep[0].options, sweep)


def with_training(
    method: Method[Options], training: Block | dict[str, object], kind: type[Block], path: str
) -> tuple[Method[Options], list[Block]]:
    """Cross a method's sweep with that of the `training` which the study at `path` gives it.

    Returns the method with the joint sweep, and the training of each of its `settings`.
    """
    if not isinstance(training, dict):
        return method, [training] * len(method.settings)
    place = f"{path}.training"
    blocks = _built(
        {"training": training}, path, lambda one: validate(kind, one["training"], place)
    )
    pairs = list(product(method.settings, blocks))
    if len(pairs) > MOST_SETTINGS:
        raise ParameterError(
            f"{path}.methods.{method.name}",
            f"with the training's, its sweep has {len(pairs):,} settings; "
            f"at most {MOST_SETTINGS} are allowed",
        )
    sweep = [replace(own, values={**own.values, **values}) for own, (values, _) in pairs]
    joined = replace(method, sweep=sweep) if len(sweep) > 1 else method
    return joined, [block for _, (_, block) in pairs]


def describe(values: Mapping[str, str]) -> str:
    """One setting, from its swept values by their dotted keys."""
    return ", ".join(f"{key} = {value}" for key, value in values.items())


def value_text(value: object) -> str:
    """As it could be written in params.yaml."""
    text = json.dumps(value, default=str, ensure_ascii=False).replace('"', "")
    return text.removesuffix(".0") if isinstance(value, float) else text


def require_small(settings: Mapping[str, object], place: str) -> None:
    """Also checks how each sweep is written."""
    size = prod(_size(part, f"{place}.{key}") for key, part in settings.items())
    if size > MOST_SETTINGS:
        problem = f"its sweep has {size:,} settings; at most {MOST_SETTINGS} are allowed"
        raise ParameterError(place, problem)


def _built(
    settings: Mapping[str, object], place: str, build: Callable[[dict[str, object]], Block]
) -> list[tuple[dict[str, str], Block]]:
    """Each point of the grid: its swept values, and what `build` makes of its settings."""
    require_small(settings, place)
    points = []
    for values, filled in _grid(settings, ""):
        try:
            points.append((values, build(dict(zip(settings, filled, strict=True)))))
        except ParameterError as error:
            if values:
                error.args = (f"{error} (in the sweep, at {describe(values)})",)
            raise
    return points


def _require_choosable(sweep: list[Method[Options]], place: str) -> None:
    first = sweep[0].options
    for key in first.not_swept:
        if any(getattr(other.options, key) != getattr(first, key) for other in sweep):
            problem = "validation cannot choose this; list a method for each value"
            raise ParameterError(f"{place}.{key}", problem)
    for (trait, meaning), other in product(TRAITS.items(), sweep):
        if getattr(other.options, trait) != getattr(first, trait):
            raise ParameterError(
                place,
                f"its sweep changes whether it {meaning}; list one method with "
                f"{describe(sweep[0].values)} and another with {describe(other.values)}",
            )


def _size(value: object, place: str) -> int:
    """Counts the settings without making them, and checks how each sweep is written."""
    if not (isinstance(value, dict) and is_sweep(value)):
        return prod(_size(part, f"{place}.{key}") for key, part in _parts(value).items())
    if len(value) > 1 or not isinstance(choices := value[SWEEP], list) or not choices:
        problem = "a sweep is a list of at least one value and nothing else, as in {sweep: [1, 30]}"
        raise ParameterError(place, problem)
    if len(set(map(repr, choices))) < len(choices):
        raise ParameterError(place, "each value may appear only once in a sweep")
    return sum(_size(choice, place) for choice in choices)


def _points(value: object, key: str) -> list[Point]:
    if isinstance(value, dict) and is_sweep(value):
        return [
            ({key: value_text(filled)}, filled)
            for choice in value[SWEEP]
            for _, filled in _points(choice, key)
        ]
    grid = _grid(_parts(value), f"{key}.")
    if isinstance(value, dict):
        return [(values, dict(zip(value, filled, strict=True))) for values, filled in grid]
    return list(grid) if isinstance(value, list) else [({}, value)]


def _grid(parts: Mapping[str, object], prefix: str) -> list[tuple[dict[str, str], list[object]]]:
    return [
        (
            {key: text for values, _ in points for key, text in values.items()},
            [filled for _, filled in points],
        )
        for points in product(*(_points(part, f"{prefix}{key}") for key, part in parts.items()))
    ]


def _parts(value: object) -> Mapping[str, object]:
    if isinstance(value, list):
        return {str(number): part for number, part in enumerate(value)}
    return value if isinstance(value, dict) else {}
