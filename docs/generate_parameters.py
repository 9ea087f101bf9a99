"""Writes docs/parameters.md from the schema. Run it after changing an option."""

import json
import re
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from transferlab.model.catalog import PACKAGE, packaged_methods
from transferlab.pipeline.parameter_file import Parameters
from transferlab.pipeline.parameters import KINDS, settings_of
from transferlab.studies.base import Study

PAGE = Path(__file__).with_name("parameters.md")
INTRODUCTION = """\
# Parameters

<!-- Written by docs/generate_parameters.py. -->

`params.yaml` is checked before any job starts. A method's block may also hold `use`, which runs a
method under another name, as in `boosted-trees: {use: tradaboost, learner: trees}`.
"""


def table(model, without=()):
    lines = []
    for name, field in model.model_fields.items():
        if name in without:
            continue
        default = (
            field.default.model_dump() if isinstance(field.default, BaseModel) else field.default
        )
        default = "required" if field.is_required() else f"`{json.dumps(default)}`"
        meaning = field.description
        if get_origin(field.annotation) is Literal and len(get_args(field.annotation)) > 1:
            meaning += f" One of {', '.join(f'`{value}`' for value in get_args(field.annotation))}."
        lines.append(f"| `{name}` | {'see below' if len(default) > 60 else default} | {meaning} |")
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *lines, ""]) if lines else ""


def nested_models(annotation, place):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield place, annotation
        for name, field in annotation.model_fields.items():
            yield from nested_models(field.annotation, f"{place}.{name}")
    for argument in get_args(annotation):
        yield from nested_models(argument, place)


def method_sections():
    for folder in sorted({path.parent for path in (PACKAGE / "methods").rglob("__init__.py")}):
        package = ".".join(folder.relative_to(PACKAGE / "methods").parts)
        # The adapter in `fewshot/` is no method that params.yaml can name.
        methods = packaged_methods(package) if package not in ("", "fewshot") else {}
        if not methods:
            continue
        every = [options for _, options in methods.values()]
        base = next(b for b in every[0].__mro__[1:] if all(issubclass(o, b) for o in every))
        yield f"## Methods in `methods/{package.replace('.', '/')}/`\n"
        if base.model_fields:
            yield f"All of them take:\n\n{table(base)}"
        for name, (module, options) in methods.items():
            shared = [
                key
                for key, field in base.model_fields.items()
                if field.default == options.model_fields[key].default
            ]
            summary = " ".join(import_module(module).__doc__.split("\n\n")[0].split())
            yield f"### `{name}`\n\n{summary}\n\n{table(options, shared)}"


def page():
    parts = [INTRODUCTION, table(Parameters), "## Every study\n", table(Study)]
    for kind, model in zip(KINDS, map(settings_of, KINDS), strict=True):
        parts += [f"## `kind: {kind}`\n", table(model, Study.model_fields)]
        for name, field in model.model_fields.items():
            nested = nested_models(field.annotation, name)
            parts += [f"Under `{place}`:\n\n{table(inner)}" for place, inner in nested]
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*parts, *method_sections()])).rstrip() + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
