"""The options and the jobs of a `pseudo-tasks` study."""

from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.errors import ParameterError
from transferlab.methods.multitask.options import (
    ClassifierTraining,
    GeneratorOptions,
    PseudoOptions,
)
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.studies.jobs import Job
from transferlab.studies.pseudo.evaluate import TrainAndScore
from transferlab.studies.pseudo.filter import FilterImages
from transferlab.studies.pseudo.generate import GenerateTasks, Generator
from transferlab.studies.pseudo.prepare import ReadPictures
from transferlab.studies.pseudo.protocol import SplitRule
from transferlab.studies.pseudo.summary import PseudoTaskSummary
from transferlab.studies.validation import Distinct, Name


class PseudoTaskStudy(Study):
    dataset: str = Field(description="A set of labelled pictures.")
    budgets: Annotated[list[Annotated[int, Field(ge=1)]], Distinct] = Field(
        [15, 30], min_length=1, description="Labelled images for each class."
    )
    reserve: int = Field(30, ge=1, description="Images of each class that are never test images.")
    test_images: int = Field(20, ge=1, description="The most test images for each class.")
    unlabelled: int = Field(
        3000, ge=1, description="The most unlabelled images that a method gets."
    )
    validation: bool = Field(False, description="Score on spare images, to choose settings.")
    generator: Generator = Field(Generator(), description="How pseudo-tasks are made.")
    training: ClassifierTraining = Field(ClassifierTraining(), description="How networks train.")
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "objects", f"{path}.dataset", folder)
        methods = resolve_methods(
            self.methods, ["multitask.pseudo"], PseudoOptions, f"{path}.methods", folder
        )
        require_baseline(methods, f"{path}.methods")
        if max(self.budgets) > self.reserve:
            raise ParameterError(
                f"{path}.budgets", f"no budget may exceed reserve ({self.reserve})"
            )
        data = ReadPictures(name=self.dataset, dataset=dataset)
        gabor, evaluations = FilterImages(name="gabor", data=data), []
        for method, budget, seed in product(
            methods.values(), sorted(self.budgets), sorted(self.seeds)
        ):
            options, values = method.options, None
            split = SplitRule(
                budget, seed, self.validation, self.reserve, self.test_images, self.unlabelled
            )
            if isinstance(options, GeneratorOptions):
                values = GenerateTasks(
                    name=f"{options.generator}.{budget}.seed{seed}",
                    data=data,
                    gabor=gabor if options.generator == "gabor" else None,
                    seed=seed,
                    split=split,
                    flips=self.training.flips,
                    settings=self.generator,
                )
            flips_alone = ClassifierTraining(flips=self.training.flips)
            evaluations.append(
                TrainAndScore(
                    name=f"{method.name}.{budget}.seed{seed}",
                    method=method,
                    seed=seed,
                    data=data,
                    values=values,
                    task=dataset.code.TASK,
                    split=split,
                    training=self.training if options.trains_network else flips_alone,
                )
            )
        return PseudoTaskSummary(
            name=name,
            evaluations=evaluations,
            margin=self.margin,
            data=data,
            generator=self.generator,
            training=self.training,
        )
