"""Reading params.yaml, as far as that needs no knowledge of the kinds of study."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from transferlab.errors import ParameterError, TransferlabError
from transferlab.settings import Settings
from transferlab.validation import Name, validate


class Parameters(Settings):
    format: Literal[1] = Field(1, description="The version of the study folder's format.")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto",
        description="For neural jobs; `auto` takes CUDA or MPS if present. DVC needs this key.",
    )
    studies: dict[Name, dict[str, object]] = Field(
        min_length=1, description="The studies, by name."
    )


def read_parameter_file(folder: Path) -> Parameters:
    path = folder / "params.yaml"
    if not path.is_file():
        raise TransferlabError(f"{folder} is not a study folder: it has no params.yaml")
    try:
        # YAML 1.2, as in DVC: `1e-05` is a number, and a repeated key is an error.
        given = YAML(typ="safe", pure=True).load(path)
    except MarkedYAMLError as error:
        raise ParameterError(f"line {error.problem_mark.line + 1}", error.problem) from error
    except YAMLError as error:
        raise ParameterError("", " ".join(str(error).split())) from error
    if isinstance(given, dict) and isinstance(given.get("format"), int) and given["format"] > 1:
        raise ParameterError("format", f"format {given['format']} needs a newer transferlab")
    return validate(Parameters, given, "")


def as_written(entry: Mapping[str, object]) -> dict[str, JsonValue]:
    """A study's entry as it comes back from a JSON file."""
    written: dict[str, JsonValue] = json.loads(json.dumps(entry, default=str))
    return written
