"""Reading and validating params.yaml."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from transferlab.errors import ParameterError, TransferlabError, unknown
from transferlab.options import Settings
from transferlab.studies.base import Study
from transferlab.studies.domains.plan import DomainsStudy
from transferlab.studies.fewshot.plan import FewShotStudy
from transferlab.studies.linear.plan import LinearStudy
from transferlab.studies.multitask.plan import MultiTaskStudy
from transferlab.studies.own.plan import OwnImagesStudy, OwnTableStudy
from transferlab.studies.pseudo.plan import PseudoTaskStudy
from transferlab.studies.validation import Name, validate

KINDS: dict[str, type[Study]] = {
    "domains": DomainsStudy,
    "few-shot": FewShotStudy,
    "pseudo-tasks": PseudoTaskStudy,
    "multi-task": MultiTaskStudy,
    "linear-multi-task": LinearStudy,
    "own-table": OwnTableStudy,
    "own-images": OwnImagesStudy,
}


class Parameters(Settings):
    format: Literal[1] = Field(1, description="The version of the study folder's format.")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto",
        description="For neural jobs; `auto` takes CUDA or MPS if present. DVC needs this key.",
    )
    studies: dict[Name, dict[str, Any]] = Field(min_length=1, description="The studies, by name.")


def read_parameters(folder: Path) -> tuple[Parameters, dict[str, Study]]:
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
    parameters = validate(Parameters, given, "")
    return parameters, {name: _study(name, entry) for name, entry in parameters.studies.items()}


def _study(name: str, entry: dict[str, Any]) -> Study:
    if "kind" not in entry:
        raise ParameterError(f"studies.{name}.kind", f"required; one of {', '.join(KINDS)}")
    if str(entry["kind"]) not in KINDS:
        raise ParameterError(f"studies.{name}.kind", unknown("kind", entry["kind"], KINDS))
    return validate(KINDS[entry["kind"]], entry, f"studies.{name}")
