"""Validating each study in params.yaml by its kind."""

from pathlib import Path
from pkgutil import resolve_name

from transferlab.errors import ParameterError, unknown
from transferlab.pipeline.parameter_file import Parameters, read_parameter_file
from transferlab.report.summarise import Summarise
from transferlab.studies.base import Study
from transferlab.validation import validate

# Each kind's settings under `studies/`, and the module under `report/` that writes its section.
KINDS = {
    "domains": ("domains.plan:DomainsStudy", "domains.section"),
    "few-shot": ("fewshot.plan:FewShotStudy", "fewshot.section"),
    "pseudo-tasks": ("pseudo.plan:PseudoTaskStudy", "pseudo"),
    "multi-task": ("multitask.plan:MultiTaskStudy", "multitask"),
    "linear-multi-task": ("linear.plan:LinearStudy", "linear"),
    "own-table": ("compare:TableComparison", "compare.section"),
    "own-images": ("compare:ImageComparison", "compare.section"),
}


def settings_of(kind: str) -> type[Study]:
    found: type[Study] = resolve_name(f"transferlab.studies.{KINDS[kind][0]}")
    return found


def last_job(study: Study, name: str, folder: Path) -> Summarise:
    writer = f"transferlab.report.{KINDS[study.kind][1]}"
    return Summarise(name=name, summary=study.summary(name, folder), writer=writer)


def read_parameters(folder: Path) -> tuple[Parameters, dict[str, Study]]:
    parameters = read_parameter_file(folder)
    return parameters, {name: _study(name, entry) for name, entry in parameters.studies.items()}


def _study(name: str, entry: dict[str, object]) -> Study:
    if "kind" not in entry:
        raise ParameterError(f"studies.{name}.kind", f"required; one of {', '.join(KINDS)}")
    if str(entry["kind"]) not in KINDS:
        raise ParameterError(f"studies.{name}.kind", unknown("kind", entry["kind"], KINDS))
    return validate(settings_of(str(entry["kind"])), entry, f"studies.{name}")
