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
from transferlab.model.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.model.sweeps import Sweepable, with_training
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.pseudo.evaluate import Setup, TrainAndScore
from transferlab.studies.pseudo.filter import FilterImages
from transferlab.studies.pseudo.generate import GenerateTasks, Generator
from transferlab.studies.pseudo.prepare import ReadPictures
from transferlab.studies.pseudo.protocol import SplitRule
from transferlab.studies.pseudo.summary import PseudoTaskSummary
from transferlab.validation import Distinct, Name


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
    training: Sweepable[ClassifierTraining] = Field(
        ClassifierTraining(), description="How networks train."
    )
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> PseudoTaskSummary:
        path = f"studies.{name}"
        dataset = resolve_dataset(self.dataset, "objects", f"{path}.dataset", folder)
        methods = resolve_methods(
            self.methods,
            ["multitask.pseudo"],
            PseudoOptions,
            f"{path}.methods",
            folder,
            sweeps=True,
        )
        require_baseline(methods, f"{path}.methods")
        if max(self.budgets) > self.reserve:
            raise ParameterError(
                f"{path}.budgets", f"no budget may exceed reserve ({self.reserve})"
            )
        data = ReadPictures(name=self.dataset, dataset=dataset)
        evaluations = []
        for own, budget, seed in product(
            methods.values(), sorted(self.budgets), sorted(self.seeds)
        ):
            block = self.training if own.options.trains_network else self._flips_alone()
            method, trainings = with_training(own, block, ClassifierTraining, path)
            if method.sweep and budget < 2:
                problem = f"the sweep of {method.name} needs 2 images a class, to hold one out"
                raise ParameterError(f"{path}.budgets", problem)
            split = SplitRule(
                budget, seed, self.validation, self.reserve, self.test_images, self.unlabelled
            )
            evaluations.append(
                TrainAndScore(
                    name=f"{method.name}.{budget}.seed{seed}",
                    method=method,
                    setups=[
                        Setup(training, self._values(setting.options, data, split, training.flips))
                        for setting, training in zip(method.settings, trainings, strict=True)
                    ],
                    seed=seed,
                    data=data,
                    task=dataset.code.TASK,
                    split=split,
                )
            )
        return PseudoTaskSummary(
            name=name,
            evaluations=evaluations,
            margin=self.margin,
            data=data,
            generator=self.generator,
        )

    def _flips_alone(self) -> dict[str, object]:
        """All of `training` that matters to a method with no network."""
        return {key: value for key, value in dict(self.training).items() if key == "flips"}

    def _values(
        self, options: PseudoOptions, data: ReadPictures, split: SplitRule, flips: bool
    ) -> GenerateTasks | None:
        if not isinstance(options, GeneratorOptions):
            return None
        return GenerateTasks(
            name=f"{options.generator}{'-mirrored' * flips}.{split.budget}.seed{split.seed}",
            data=data,
            gabor=FilterImages(name="gabor", data=data) if options.generator == "gabor" else None,
            seed=split.seed,
            split=split,
            flips=flips,
            settings=self.generator,
        )
