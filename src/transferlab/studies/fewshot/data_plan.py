"""The jobs that read a `few-shot` study's sets and draw its episodes, each of them once."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Local
from transferlab.errors import ParameterError
from transferlab.jobs import Job
from transferlab.model.catalog import resolve_dataset
from transferlab.studies.fewshot.draw import Classes, DrawEpisodes
from transferlab.studies.fewshot.originals import StoreOriginals
from transferlab.studies.fewshot.prepare import ReadExamples, ReadImages, ReadImageSet
from transferlab.studies.fewshot.sets import Examples, FewShotTask
from transferlab.studies.fewshot.settings import FewShotSettings
from transferlab.studies.fewshot.user_images import ListImageFolder, ReadImageFolder
from transferlab.studies.fewshot.user_texts import ReadTexts

# For a backbone, from a data set that does not declare the `SIDE` of its images.
USUAL_SIDE = 224


class DataJobs:
    def __init__(self, study: FewShotSettings, path: str, folder: Path) -> None:
        self._study, self._path, self._folder = study, path, folder
        self._sets: dict[str, ReadExamples] = {}
        self._originals: dict[str, Job[Dataset]] = {}
        self.are_texts = self._require_one_kind()
        if study.hold_out and not study.pretrain_on:
            raise ParameterError(f"{path}.hold_out", "it names groups of `pretrain_on`")
        if study.normalise and (study.colour or self.are_texts):
            raise ParameterError(f"{path}.normalise", "it is for grey images of characters")
        self.source = self.training_classes() if study.pretrain_on else None
        trained = [("the pretraining set", self.source)] if self.source else []
        self.tasks = {
            name: self._draw(name, task, trained, study.shots, study.episodes)
            for name, task in study.tasks.items()
        }
        self.validation = None
        if task := study.validation:
            tested = [(f"task {name}", drawn.classes) for name, drawn in sorted(self.tasks.items())]
            trials = [1] if any(other.ways is None for other in study.tasks.values()) else []
            shots = [*study.shots, *trials]
            self.validation = self._draw("validation", task, trained + tested, shots, task.episodes)

    @property
    def checks(self) -> list[DrawEpisodes]:
        """What must pass before anything is trained or embedded."""
        return [*self.tasks.values(), *filter(None, [self.validation])]

    def training_classes(self, per_class: int | None = None) -> Classes:
        source = self._study.pretrain_on
        assert source
        most = min(filter(None, [source.per_class, per_class]), default=None)
        data = self.read(source.model_copy(update={"per_class": most}))
        return Classes(data, self._study.hold_out)

    def read(
        self, given: Examples, size: int | None = None, as_drawn: bool = False
    ) -> ReadExamples:
        study = self._study
        job = self._reader(given, size or study.image_size)
        if isinstance(job, ReadImages) and study.normalise and not as_drawn:
            job = replace(job, name=f"{job.name}-normalised", normalise=True)
        return self._sets.setdefault(job.name, job)

    def originals(self, data: ReadExamples) -> tuple[Job[Dataset] | None, list[Local]]:
        """The job that has a set's images for a backbone, and any folder that they stay in."""
        if not isinstance(data, ReadImageSet | ReadImageFolder):
            return None, []
        name, files = f"{data.name.rpartition('.')[0]}.originals", []
        if isinstance(data, ReadImageFolder):
            job: Job[Dataset] = ListImageFolder(
                name=name, folder=data.folder, per_class=data.per_class
            )
            files = [data.folder]
        else:
            side = getattr(data.dataset.code, "SIDE", USUAL_SIDE)
            job = StoreOriginals(
                name=name, dataset=data.dataset, side=side, per_class=data.per_class
            )
        return self._originals.setdefault(name, job), files

    def _reader(self, given: Examples, size: int) -> ReadExamples:
        most, colour = given.per_class, False if self._study.normalise else self._study.colour
        sample, path = f".{most}-a-class" if most else "", Path(given.name).as_posix()
        if given.texts:
            return ReadTexts(
                name=_title(path, given.label, given.ignore, given.encoding) + sample,
                per_class=most,
                file=Local(path),
                label=given.label,
                ignore=given.ignore,
                encoding=given.encoding,
            )
        if "/" in given.name or given.name.startswith("."):
            name = f"{_title(path)}{sample}.{size}"
            return ReadImageFolder(
                name=name, per_class=most, size=size, colour=colour, folder=Local(path)
            )
        place = next(key for key, other in self._named().items() if other.name == given.name)
        dataset = resolve_dataset(given.name, "image_sets", f"{self._path}.{place}", self._folder)
        name = f"{given.name}{sample}.{size}"
        return ReadImageSet(name=name, per_class=most, size=size, colour=colour, dataset=dataset)

    def _named(self) -> dict[str, Examples]:
        """By the keys that name them."""
        study = self._study
        every: dict[str, Examples | None] = {"pretrain_on": study.pretrain_on}
        every |= {f"tasks.{name}.images": task for name, task in study.tasks.items()}
        every["validation.images"] = study.validation
        return {key: given for key, given in every.items() if given}

    def _require_one_kind(self) -> bool:
        first, *others = self._named().items()
        for key, given in others:
            if bool(given.texts) != bool(first[1].texts):
                problem = f"a study is of images or of texts, but has {first[1].name} as well"
                raise ParameterError(f"{self._path}.{key.removesuffix('.images')}", problem)
        return bool(first[1].texts)

    def _draw(
        self,
        name: str,
        task: FewShotTask,
        apart_from: Sequence[tuple[str, Classes]],
        shots: Sequence[int],
        episodes: int,
    ) -> DrawEpisodes:
        study, source = self._study, self._study.pretrain_on
        held_out = study.hold_out if source and Path(task.name) == Path(source.name) else []
        return DrawEpisodes(
            name=name,
            task=task,
            classes=Classes(self.read(task), held_out, bool(held_out)),
            apart_from=apart_from,
            shots=sorted(set(shots)),
            queries=study.queries,
            episodes=episodes,
        )


def _title(path: str, *settings: object) -> str:
    """Two paths may have the same letters, so it ends in a checksum."""
    letters = re.sub("[^A-Za-z0-9]+", "-", path)[-40:].strip("-")
    return f"{letters}-{crc32(ascii([path, *settings]).encode()):x}"
