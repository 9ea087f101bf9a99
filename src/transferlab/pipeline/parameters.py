"""Validating each study in params.yaml by its kind."""

from pathlib import Path

from transferlab.errors import ParameterError, unknown
from transferlab.pipeline.parameter_file import Parameters, read_parameter_file
from transferlab.studies.base import Study
from transferlab.studies.compare.settings import ImageComparison, TableComparison
from transferlab.studies.domains.plan import DomainsStudy
from transferlab.studies.fewshot.plan import FewShotStudy
from transferlab.studies.linear.plan import LinearStudy
from transferlab.studies.multitask.plan import MultiTaskStudy
from transferlab.studies.pseudo.plan import PseudoTaskStudy
from transferlab.validation import validate

KINDS: dict[str, type[Study]] = {
    "domains": DomainsStudy,
    "few-shot": FewShotStudy,
    "pseudo-tasks": PseudoTaskStudy,
    "multi-task": MultiTaskStudy,
    "linear-multi-task": LinearStudy,
    "own-table": TableComparison,
    "own-images": ImageComparison,
}


def read_parameters(folder: Path) -> tuple[Parameters, dict[str, Study]]:
    parameters = read_parameter_file(folder)
    return parameters, {name: _study(name, entry) for name, entry in parameters.studies.items()}


def _study(name: str, entry: dict[str, object]) -> Study:
    if "kind" not in entry:
        raise ParameterError(f"studies.{name}.kind", f"required; one of {', '.join(KINDS)}")
    if str(entry["kind"]) not in KINDS:
        raise ParameterError(f"studies.{name}.kind", unknown("kind", entry["kind"], KINDS))
    return validate(KINDS[str(entry["kind"])], entry, f"studies.{name}")
