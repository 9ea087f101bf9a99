"""The options and the jobs of a `pseudo-tasks` study."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field

from transferlab.datasets.reading import ReadDataset
from transferlab.errors import ParameterError
from transferlab.evaluation.holdout import FixedTestSet
from transferlab.methods.multitask.options import (
    ClassifierTraining,
    GeneratorOptions,
    PseudoOptions,
)
from transferlab.model.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.model.sweeps import Sweepable, with_training
from transferlab.studies.base import Study, Summary, require_baseline
from transferlab.studies.pseudo.evaluate import EvaluatePseudoTasks
from transferlab.studies.pseudo.generate import FilterImages, GeneratePseudoTasks, GeneratorSettings
from transferlab.validation import Distinct, Name


@dataclass(frozen=True, kw_only=True)
class PseudoTaskSummary(Summary):
    evaluations: Sequence[EvaluatePseudoTasks]
    data: ReadDataset
    generator: GeneratorSettings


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
    generator: GeneratorSettings = Field(
        GeneratorSettings(), description="How pseudo-tasks are made."
    )
    training: Sweepable[ClassifierTraining] = Field(
        ClassifierTraining(), description="How networks train."
    )
    methods: dict[Name, MethodEntry] = Field(description="The methods, each with its settings.")

    def plan(self, name: str, folder: Path) -> PseudoTaskSummary:
        path, place = f"studies.{name}", f"studies.{name}.methods"
        loader = resolve_dataset(self.dataset, "objects", f"{path}.dataset", folder)
        methods = resolve_methods(
            self.methods, ["multitask.pseudo"], PseudoOptions, place, folder, sweeps=True
        )
        require_baseline(methods, place)
        if max(self.budgets) > self.reserve:
            raise ParameterError(
                f"{path}.budgets", f"no budget may exceed reserve ({self.reserve})"
            )
        data, evaluations = ReadDataset(name=self.dataset, loader=loader), []
        for own, budget, seed in product(
            methods.values(), sorted(self.budgets), sorted(self.seeds)
        ):
            block = self.training if own.options.trains_network else self._flips_alone()
            method, trainings = with_training(own, block, ClassifierTraining, path)
            if method.sweep and budget < 2:
                problem = f"the sweep of {method.name} needs 2 images a class, to hold one out"
                raise ParameterError(f"{path}.budgets", problem)
            splitter = FixedTestSet(
                budget, self.reserve, self.test_images, self.unlabelled, self.validation
            )
            evaluations.append(
                EvaluatePseudoTasks(
                    name=f"{method.name}.{budget}.seed{seed}",
                    method=method,
                    seed=seed,
                    task=loader.code.TASK,
                    data=data,
                    splitter=splitter,
                    trainings=trainings,
                    pseudo_tasks=[
                        self._pseudo_tasks(setting.options, data, splitter, seed, training.flips)
                        for setting, training in zip(method.settings, trainings, strict=True)
                    ],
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

    def _pseudo_tasks(
        self,
        options: PseudoOptions,
        data: ReadDataset,
        splitter: FixedTestSet,
        seed: int,
        flips: bool,
    ) -> GeneratePseudoTasks | None:
        if not isinstance(options, GeneratorOptions):
            return None
        return GeneratePseudoTasks(
            name=f"{options.generator}{'-mirrored' * flips}.{splitter.budget}.seed{seed}",
            data=data,
            gabor=FilterImages(name="gabor", data=data) if options.generator == "gabor" else None,
            seed=seed,
            splitter=splitter,
            flips=flips,
            settings=self.generator,
        )
