"""The options and the jobs of a `few-shot` study."""

import re
from dataclasses import replace
from itertools import product, starmap
from pathlib import Path
from typing import Annotated
from zlib import crc32

from pydantic import Field

from transferlab.datasets.files import Local
from transferlab.errors import ParameterError, unknown
from transferlab.methods.fewshot.options import ClassifierOptions, EncoderOptions
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.catalog import (
    MethodEntry,
    Options,
    packaged_methods,
    resolve_dataset,
    resolve_methods,
)
from transferlab.studies.fewshot.draw import DrawEpisodes, FewShotTask
from transferlab.studies.fewshot.embed import Embed
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.prepare import ReadImages, ReadImageSet
from transferlab.studies.fewshot.pretrain import Pretrain
from transferlab.studies.fewshot.summary import FewShotSummary
from transferlab.studies.fewshot.user_images import ReadImageFolder
from transferlab.studies.jobs import Job
from transferlab.studies.named import Method
from transferlab.studies.validation import Distinct, Name


class FewShotStudy(Study):
    pretrain_on: str = Field(
        description="What encoders train on: a set's name, or a path such as `data/base`."
    )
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
        self._encoders = self._resolve("encoders", study.encoders, EncoderOptions)
        self._classifiers = self._resolve("classifiers", study.classifiers, ClassifierOptions)
        self._sets: dict[tuple[str, int], ReadImages] = {}
        self._embeddings: dict[tuple[str, int], Embed] = {}
        self._source = self._data(study.pretrain_on, study.image_size, "pretrain_on")
        self._episodes = {task: self._episode_list(task) for task in study.tasks}

    def summary(self) -> Job:
        study = self._study
        require_baseline(study.methods, f"{self._path}.methods")
        evaluations = list(starmap(self._evaluation, product(study.methods, sorted(study.seeds))))
        return FewShotSummary(
            name=self._name,
            evaluations=evaluations,
            margin=study.margin,
            tasks=list(self._episodes.values()),
            sets=self._task_sets(),
            encoders=[job.encoder for job in self._embeddings.values()],
            embeddings=list(self._embeddings.values()),
            pretrain_on=study.pretrain_on,
        )

    def _resolve(
        self, role: str, entries: dict[str, MethodEntry], base: type[Options]
    ) -> dict[str, Method[Options]]:
        defaults: dict[str, MethodEntry] = dict.fromkeys(packaged_methods(f"fewshot.{role}"))
        path = f"{self._path}.{role}"
        return resolve_methods(defaults | entries, [f"fewshot.{role}"], base, path, self._folder)

    def _data(self, name: str, size: int, key: str) -> ReadImages:
        is_folder = "/" in name or name.startswith(".")
        name = Path(name).as_posix() if is_folder else name
        if (name, size) in self._sets:
            return self._sets[name, size]
        if is_folder:
            # Two paths may have the same letters.
            title = (
                f"{re.sub('[^A-Za-z0-9]+', '-', name)[-40:].strip('-')}-{crc32(name.encode()):x}"
            )
            job: ReadImages = ReadImageFolder(name=f"{title}.{size}", folder=Local(name), size=size)
        else:
            dataset = resolve_dataset(name, "image_sets", f"{self._path}.{key}", self._folder)
            job = ReadImageSet(name=f"{name}.{size}", dataset=dataset, size=size)
        return self._sets.setdefault((name, size), job)

    def _task_data(self, task: str, size: int | None = None) -> ReadImages:
        images = self._study.tasks[task].images
        return self._data(images, size or self._study.image_size, f"tasks.{task}.images")

    def _task_sets(self) -> list[ReadImages]:
        return sorted({job.data for job in self._episodes.values()}, key=lambda job: job.name)

    def _episode_list(self, task: str) -> DrawEpisodes:
        study = self._study
        return DrawEpisodes(
            name=task,
            task=study.tasks[task],
            data=self._task_data(task),
            source=self._source,
            hold_out=study.hold_out,
            shots=sorted(study.shots),
            queries=study.queries,
            episodes=study.episodes,
        )

    def _pretraining(
        self, name: str, seed: int, path: str, visited: tuple[str, ...] = ()
    ) -> Pretrain:
        if name not in self._encoders:
            raise ParameterError(path, unknown("encoder", name, self._encoders))
        if name in visited:
            raise ParameterError(path, f"{name} would have to start from itself")
        options, start = self._encoders[name].options, None
        if earlier := options.start_from:
            path = f"{self._path}.encoders.{name}.start_from"
            start = self._pretraining(earlier, seed, path, (*visited, name))
            if start.encoder.options.architecture != options.architecture:
                raise ParameterError(path, f"{earlier} has another network, widths or dimensions")
        return Pretrain(
            name=f"{name}.seed{seed}",
            encoder=self._encoders[name],
            seed=seed,
            data=self._source,
            hold_out=self._study.hold_out,
            start=start,
            after=list(self._episodes.values()),
        )

    def _embedding(self, encoder: str, seed: int) -> Embed:
        if (encoder, seed) not in self._embeddings:
            trained = self._pretraining(encoder, seed, f"{self._path}.methods")
            job = Embed(name=trained.name, encoder=trained, sets=self._task_sets())
            self._embeddings[encoder, seed] = job
        return self._embeddings[encoder, seed]

    def _evaluation(self, method: str, seed: int) -> SolveEpisodes:
        encoder, _, name = method.rpartition("+")
        classifier = self._classifier(name, bool(encoder))
        embeddings = self._embedding(encoder, seed) if encoder else None
        return SolveEpisodes(
            name=f"{method}.seed{seed}",
            method=replace(classifier, name=method),
            seed=seed,
            tasks=[
                (self._episodes[task], self._task_data(task, classifier.options.image_size))
                for task in sorted(set(classifier.options.tasks or self._episodes))
            ],
            encoder=embeddings.encoder if embeddings else None,
            embeddings=embeddings,
        )

    def _classifier(self, name: str, with_encoder: bool) -> Method[ClassifierOptions]:
        path = f"{self._path}.methods"
        options = {key: method.options for key, method in self._classifiers.items()}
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
