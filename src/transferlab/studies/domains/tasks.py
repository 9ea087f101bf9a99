"""The jobs that read a `domains` study's tasks, whatever kind of data it names."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

from pydantic import RootModel

from transferlab.datasets.files import Local
from transferlab.datasets.user_files.names import name_key
from transferlab.errors import ParameterError, unknown
from transferlab.model.catalog import resolve_dataset
from transferlab.studies.domains.all_domains import ReadAllDomains
from transferlab.studies.domains.prepare import PickDomains, ReadDataset, ReadDomains
from transferlab.studies.domains.user_tables import ReadUserImages, ReadUserTables, UserTables
from transferlab.validation import Name, validate

ONLY_TASK = "target"


def task_jobs(
    given: str | UserTables, tasks: Sequence[str] | None, path: str, folder: Path
) -> list[ReadDomains]:
    if isinstance(given, UserTables):
        if tasks:
            raise ParameterError(f"{path}.tasks", "your own files are one task; leave this out")
        return [_user_task(given, f"{path}.dataset", folder)]
    dataset = resolve_dataset(given, "domains", f"{path}.dataset", folder)
    pairs = {
        f"{a}-to-{b}": (a, b) for a, b in permutations(getattr(dataset.code, "DOMAINS", ()), 2)
    }
    offered = list(pairs or getattr(dataset.code, "TASKS", [ONLY_TASK]))
    if not tasks and not pairs and len(offered) != 1:
        raise ParameterError(f"{path}.tasks", f"this key is required; choose from {offered}")
    for task in tasks or ():
        if task not in offered:
            raise ParameterError(f"{path}.tasks", unknown("task", task, offered))
    names = validate(RootModel[list[Name]], tasks or offered, f"{path}.tasks").root
    if not pairs:
        return [ReadDataset(name=task, dataset=dataset) for task in names]
    every = ReadAllDomains(name="all-domains", dataset=dataset)
    return [
        PickDomains(name=task, every=every, source=pairs[task][0], target=pairs[task][1])
        for task in names
    ]


def _user_task(given: UserTables, path: str, folder: Path) -> ReadDomains:
    if given.target in given.sources:
        raise ParameterError(f"{path}.sources", f"{given.target} is the target")
    files = list(map(Local, [given.target, *given.sources]))
    if (folder / given.target).is_dir():
        for key in sorted(given.model_fields_set - {"target", "sources"}):
            raise ParameterError(f"{path}.{key}", "this is for tables, and the target is a folder")
        return ReadUserImages(name=ONLY_TASK, files=files)
    used = map(name_key, given.columns.used if given.columns else ())
    if unusable := {*map(name_key, [given.label or "", *given.ignore])} & {*used}:
        raise ParameterError(
            f"{path}.columns", f"{min(unusable)!r} is the label, or is to be ignored"
        )
    return ReadUserTables(name=ONLY_TASK, tables=given, files=files)
