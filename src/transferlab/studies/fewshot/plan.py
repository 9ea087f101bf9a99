"""The options and the jobs of a `few-shot` study."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.methods.fewshot.options import ClassifierOptions, EncoderOptions
from transferlab.options import Settings
from transferlab.studies.base import Study, data_job, require_baseline
from transferlab.studies.catalog import (
    Method,
    MethodEntry,
    packaged_methods,
    resolve_dataset,
    resolve_methods,
)
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

PACKAGE = "transferlab.studies.fewshot"


class FewShotTask(Settings):
    images: str = Field(description="The image set that episodes come from.")
    ways: int | None = Field(
        None, ge=2, description="Classes in an episode. Left out: the set's published trials."
    )
    within_group: bool = Field(False, description="Take an episode's classes from one alphabet.")


class FewShotStudy(Study):
    pretrain_on: str = Field(description="The image set that encoders are trained on.")
    hold_out: list[str] = Field(
        [], description="Its groups to keep from training. A task on that set uses only these."
    )
    image_size: int = Field(28, ge=8, le=512, description="The side of an image, in pixels.")
    tasks: dict[Name, FewShotTask] = Field(min_length=1, description="The tasks, by name.")
    shots: Annotated[list[Annotated[int, Field(ge=1)]], Distinct] = Field(
        [1, 5], min_length=1, description="The budgets: support images for each class."
    )
    queries: int = Field(5, ge=1, description="Query images for each class of an episode.")
    episodes: int = Field(1000, ge=1, description="Episodes for each task and budget.")
    encoders: dict[Name, MethodEntry] = Field({}, description="Settings of the encoders.")
    classifiers: dict[Name, MethodEntry] = Field({}, description="Settings of the classifiers.")
    methods: Annotated[list[str], Distinct] = Field(
        description="Each is `<encoder>+<classifier>`, or a classifier that needs no encoder."
    )

    def plan(self, name: str, folder: Path) -> Job:
        return _Jobs(self, name, folder).summary()


class _Jobs:
    """Builds a study's jobs, each of them once."""

    def __init__(self, study: FewShotStudy, name: str, folder: Path) -> None:
        self._folder = folder
        self._study, self._name, self._path = study, name, f"studies.{name}"
        self._encoders = self._resolve("encoders", study.encoders)
        self._classifiers = self._resolve("classifiers", study.classifiers)
        self._made: dict[tuple[str, str], Job] = {}
        self._source = self._data(study.pretrain_on, study.image_size, "pretrain_on")
        self._episodes = {task: self._episode_list(task) for task in study.tasks}

    def summary(self) -> Job:
        study = self._study
        require_baseline(study.methods, f"{self._path}.methods")
        inputs = {
            f"scores/{method}.seed{seed}": self._evaluation(method, seed)
            for method in study.methods
            for seed in study.seeds
        }
        described = [
            inputs[f"scores/{name}.seed{study.seeds[0]}"].parameters for name in study.methods
        ]
        inputs |= {f"{stage}/{name}": job for (stage, name), job in self._made.items()}
        parameters = {
            "study": self._name,
            "classifiers": [parameters["method"] for parameters in described],
            "seeds": sorted(study.seeds),
            "tasks": [{"name": name, **task.model_dump()} for name, task in study.tasks.items()],
            **study.model_dump(include={"methods", "margin", "episodes", "queries"}),
            **study.model_dump(include={"pretrain_on", "hold_out", "image_size"}),
        }
        return Job("summarise", self._name, f"{PACKAGE}.summary", parameters, inputs)

    def _resolve(self, role: str, entries: dict[str, MethodEntry]) -> dict[str, Method]:
        defaults: dict[str, MethodEntry] = dict.fromkeys(packaged_methods(f"fewshot.{role}"))
        path = f"{self._path}.{role}"
        base = EncoderOptions if role == "encoders" else ClassifierOptions
        methods = resolve_methods(defaults | entries, [f"fewshot.{role}"], path, self._folder)
        for name, method in methods.items():
            if not isinstance(method.options, base):
                raise ParameterError(f"{path}.{name}", f"its Options must extend {base.__name__}")
        return methods

    def _once(self, job: Job) -> Job:
        return self._made.setdefault((job.stage, job.name), job)

    def _data(self, name: str, size: int, key: str) -> Job:
        dataset = resolve_dataset(name, "characters", f"{self._path}.{key}")
        return self._once(data_job(f"{name}.{size}", PACKAGE, dataset, size=size))

    def _task_data(self, task: str, size: int | None = None) -> Job:
        images = self._study.tasks[task].images
        return self._data(images, size or self._study.image_size, f"tasks.{task}.images")

    def _episode_list(self, task: str) -> Job:
        study = self._study
        parameters = {
            "task": task,
            "shots": sorted(study.shots),
            **study.tasks[task].model_dump(),
            **study.model_dump(include={"queries", "episodes", "hold_out", "pretrain_on"}),
        }
        inputs = {"data": self._task_data(task), "source": self._source}
        return self._once(Job("episodes", task, f"{PACKAGE}.draw", parameters, inputs))

    def _pretraining(self, name: str, seed: int, path: str, visited: tuple[str, ...] = ()) -> Job:
        if name not in self._encoders:
            raise ParameterError(path, unknown("encoder", name, self._encoders))
        if name in visited:
            raise ParameterError(path, f"{name} would have to start from itself")
        encoder = self._encoders[name].describe()
        inputs = {"data": self._source}
        if earlier := encoder["options"]["start_from"]:
            path = f"{self._path}.encoders.{name}.start_from"
            inputs["start"] = self._pretraining(earlier, seed, path, (*visited, name))
            before = inputs["start"].parameters["encoder"]["options"]
            if any(before[key] != encoder["options"][key] for key in ("widths", "dimensions")):
                raise ParameterError(path, f"{earlier} has other widths or dimensions")
        job = Job(
            "pretrain",
            f"{name}.seed{seed}",
            f"{PACKAGE}.pretrain",
            {"encoder": encoder, "seed": seed, "hold_out": self._study.hold_out},
            inputs,
            (encoder["module"],),
            neural=True,
            after=tuple(self._episodes.values()),
        )
        return self._once(job)

    def _evaluation(self, method: str, seed: int) -> Job:
        encoder, _, name = method.rpartition("+")
        classifier = self._classifier(name, bool(encoder))
        options: Any = classifier.options
        tasks = {
            task: self._study.tasks[task].images for task in options.tasks or self._study.tasks
        }
        inputs = {f"episodes/{task}": self._episodes[task] for task in tasks}
        inputs |= {
            f"data/{tasks[task]}": self._task_data(task, options.image_size) for task in tasks
        }
        if encoder:
            inputs["encoder"] = self._pretraining(encoder, seed, f"{self._path}.methods")
            inputs["features"] = self._features(inputs["encoder"])
        parameters = {
            "method": classifier.describe() | {"name": method},
            "seed": seed,
            "tasks": tasks,
        }
        entry, modules = f"{PACKAGE}.evaluate", (classifier.module,)
        return Job(
            "finetune", f"{method}.seed{seed}", entry, parameters, inputs, modules, neural=True
        )

    def _classifier(self, name: str, with_encoder: bool) -> Method:
        path = f"{self._path}.methods"
        options: dict[str, Any] = {key: method.options for key, method in self._classifiers.items()}
        fitting = [key for key in options if options[key].uses_encoder == with_encoder]
        if name in options and name not in fitting:
            form = name if with_encoder else f"<encoder>+{name}"
            raise ParameterError(path, f"the classifier {name} is written {form!r}")
        if name not in fitting:
            raise ParameterError(
                path, unknown("classifier" if with_encoder else "method", name, fitting)
            )
        for task in options[name].tasks or ():
            if task not in self._study.tasks:
                path = f"{self._path}.classifiers.{name}.tasks"
                raise ParameterError(path, unknown("task", task, self._study.tasks))
        return self._classifiers[name]

    def _features(self, encoder: Job) -> Job:
        tasks = self._study.tasks
        inputs = {f"data/{tasks[task].images}": self._task_data(task) for task in tasks}
        inputs["encoder"] = encoder
        return self._once(
            Job("features", encoder.name, f"{PACKAGE}.embed", {}, inputs, neural=True)
        )
