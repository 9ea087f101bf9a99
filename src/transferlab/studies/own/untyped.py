"""The jobs of this package, as records around modules that read a dictionary of parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from transferlab.options import MethodOptions
from transferlab.studies import jobs
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.named import Dataset, Method
from transferlab.studies.summary import Summary


class Job(jobs.Job):
    rule: str
    code: Sequence[Dataset]
    parameters: Mapping[str, Any]
    inputs: Mapping[str, jobs.Job]
    files: Sequence[Any]
    uses_device: bool

    @property
    def stage(self) -> str:
        return self.rule

    @property
    def neural(self) -> bool:
        return self.uses_device

    def run(self, context: jobs.Context) -> None:
        inputs = {name: context.folders[job] for name, job in self.inputs.items()}
        given = Context(**vars(context), parameters=_lists(self.parameters), inputs=inputs)
        self.code[0].code.run(given)


class ScoringJob(Job, Evaluation):
    pass


class _Gatherer(Summary):
    def run(self, context: jobs.Context) -> None:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Context(jobs.Context):
    parameters: Mapping[str, Any]
    inputs: Mapping[str, Path]


def job(
    stage: str,
    name: str,
    entry: str,
    parameters: Mapping[str, Any] | None = None,
    inputs: Mapping[str, jobs.Job] | None = None,
    modules: Sequence[str] = (),
    files: Sequence[Any] = (),
    neural: bool = False,
) -> Job:
    return Job(
        name=name,
        rule=stage,
        code=[Dataset(module, ()) for module in (entry, *modules)],
        parameters=parameters or {},
        inputs=inputs or {},
        files=files,
        uses_device=neural,
    )


def load_method(described: Mapping[str, Any]) -> tuple[Any, MethodOptions]:
    module = import_module(described["module"])
    return module, module.Options(**described["options"])


def new_scores(described: Mapping[str, Any]) -> Scores:
    method = Method(described["name"], described["module"], load_method(described)[1])
    return Scores(method, described["transductive"], described["uses_source"])


def gather(context: Context, tasks: list[str], metric: str, budget: str, **extra: Any) -> Any:
    scored = [job for job in context.folders if isinstance(job, Evaluation)]
    summary = _Gatherer(name="", evaluations=scored, margin=context.parameters["margin"])
    results = summary.results(context, tasks, metric, budget)
    return replace(results, methods=context.parameters["methods"], **extra)


def _lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _lists(part) for key, part in value.items()}
    return list(map(_lists, value)) if isinstance(value, tuple) else value
