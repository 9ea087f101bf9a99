"""The one function that turns params.yaml into jobs with keys."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from transferlab.datasets.files import DataFile, Local
from transferlab.datasets.sources import Source, Sources
from transferlab.evaluation.loop import Evaluation
from transferlab.jobs import Job, contents
from transferlab.pipeline.devices import settled
from transferlab.pipeline.fingerprint import Fingerprinter
from transferlab.pipeline.job_fields import to_json
from transferlab.pipeline.parameter_file import as_written
from transferlab.pipeline.parameters import last_job, read_parameters
from transferlab.pipeline.planned import PlannedJob
from transferlab.plug_ins import importable
from transferlab.studies.base import Study

KEY_LENGTH = 16


@dataclass(frozen=True)
class PlannedStudy:
    jobs: list[PlannedJob]
    """Inputs first. The summary is last."""
    settings: Study
    written: dict[str, JsonValue]
    """Its entry in params.yaml, without the defaults."""
    plug_ins: dict[str, str]
    failed_methods: tuple[str, ...] = ()
    """Those that `jobs` does without."""


@dataclass(frozen=True)
class Plan:
    studies: dict[str, PlannedStudy]

    @property
    def jobs(self) -> dict[str, PlannedJob]:
        return {job.path: job for study in self.studies.values() for job in study.jobs}


def make_plan(folder: Path, failed_methods: Mapping[str, Collection[str]] | None = None) -> Plan:
    """`failed_methods` names, by study, those to plan without."""
    with importable(folder := folder.absolute()):
        return _plan(folder, failed_methods or {})


def _plan(folder: Path, failed_methods: Mapping[str, Collection[str]]) -> Plan:
    parameters, studies = read_parameters(folder)
    # Every study is validated before any data is looked for.
    summaries = {name: last_job(study, name, folder) for name, study in studies.items()}
    planner, planned = _Planner(folder, parameters.device), {}
    for name, study in studies.items():
        jobs = planner.study(name, summaries[name])
        plug_ins = planner.plug_ins(jobs)
        if failed := tuple(sorted(failed_methods.get(name, ()))):
            jobs = planner.study(name, last_job(study.without_methods(failed), name, folder))
        written = as_written(parameters.studies[name])
        planned[name] = PlannedStudy(jobs, study, written, plug_ins, failed)
    return Plan(planned)


class _Planner:
    def __init__(self, folder: Path, device: str) -> None:
        self._device = device
        self._fingerprinter = Fingerprinter(folder)
        self._sources = Sources(folder)
        self._located: dict[DataFile | Local, Source] = {}

    def study(self, name: str, summary: Job[Any]) -> list[PlannedJob]:
        planned: dict[Job[Any], PlannedJob] = {}
        self._visit(name, summary, planned)
        return list({job.path: job for job in planned.values()}.values())

    def plug_ins(self, jobs: list[PlannedJob]) -> dict[str, str]:
        modules = {module for job in jobs for module in job.modules}
        return dict(sorted(self._fingerprinter.of(modules).plug_ins.items()))

    def _visit(self, study: str, job: Job[Any], planned: dict[Job[Any], PlannedJob]) -> PlannedJob:
        if job in planned:
            return planned[job]
        held = dict(contents(job))
        inputs = {
            place: self._visit(study, other, planned).path
            for place, other in held.items()
            if isinstance(other, Job)
        }
        after = [self._visit(study, other, planned).path for other in job.after]
        named = (getattr(value, "modules", ()) for value in (job, *held.values()))
        modules = sorted({type(job).__module__, *(name for names in named for name in names)})
        code = self._fingerprinter.of(modules)
        files = dict.fromkeys(file for file in held.values() if isinstance(file, DataFile | Local))
        sources = list(map(self._locate, files))
        fields = to_json(job, lambda other: planned[other].path)
        device = settled(self._device) if job.neural else None
        identity = {
            "stage": job.stage,
            "fields": fields,
            "code": code.digest,
            "libraries": code.libraries,
            "data": {source.name: source.sha256 or source.locations for source in sources},
            "device": device,
        }
        text = json.dumps(identity, sort_keys=True, allow_nan=False)
        planned[job] = PlannedJob(
            study=study,
            stage=job.stage,
            name=job.name,
            key=hashlib.sha256(text.encode()).hexdigest()[:KEY_LENGTH],
            modules=modules,
            code=code.digest,
            libraries=code.libraries,
            fields=fields,
            inputs=inputs,
            after=after,
            sources=sources,
            device=device,
            method=job.method.name if isinstance(job, Evaluation) else None,
        )
        return planned[job]

    def _locate(self, file: DataFile | Local) -> Source:
        if file not in self._located:
            self._located[file] = self._sources.locate(file)
        return self._located[file]
