"""The options and the jobs of a `pseudo-tasks` study."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from transferlab.errors import ParameterError
from transferlab.methods.multitask.options import ClassifierTraining
from transferlab.options import Settings
from transferlab.studies.base import Study, data_job, require_baseline, summary_job
from transferlab.studies.catalog import MethodEntry, resolve_dataset, resolve_methods
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct, Name

PACKAGE = "transferlab.studies.pseudo"


class Generator(Settings):
    templates: int = Field(256, ge=1, description="K, the number of sampled templates.")
    cells: int = Field(4, ge=1, le=20, description="Final pooling is over cells × cells regions.")
    components: int | None = Field(256, ge=1, description="PCA's output; null for no PCA.")
    whitening: float = Field(0.5, ge=0, le=1, description="1 gives all components equal variance.")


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
        dataset = resolve_dataset(self.dataset, "objects", f"{path}.dataset")
        methods = resolve_methods(self.methods, ["multitask.pseudo"], f"{path}.methods", folder)
        require_baseline(methods, f"{path}.methods")
        if max(self.budgets) > self.reserve:
            raise ParameterError(
                f"{path}.budgets", f"no budget may exceed reserve ({self.reserve})"
            )
        data = data_job(self.dataset, PACKAGE, dataset)
        gabor = Job("features", "gabor", f"{PACKAGE}.filter", inputs={"data": data})
        inputs = {"data": data}
        for method, budget, seed in product(methods.values(), self.budgets, self.seeds):
            options: Any = method.options
            split = {"budget": budget, "seed": seed, "validate": self.validation}
            split |= self.model_dump(include={"reserve", "test_images", "unlabelled"})
            needs = {"data": data}
            if kind := getattr(options, "generator", None):
                needs["values"] = Job(
                    "pseudo_tasks",
                    f"{kind}.{budget}.seed{seed}",
                    f"{PACKAGE}.generate",
                    {
                        "kind": kind,
                        "seed": seed,
                        "split": split,
                        "flips": self.training.flips,
                        **self.generator.model_dump(),
                    },
                    {"data": data, "gabor": gabor} if kind == "gabor" else {"data": data},
                )
            training = self.training.model_dump(
                include=None if options.trains_network else {"flips"}
            )
            parameters = {"task": dataset.TASK, "method": method.describe(), "seed": seed}
            job = Job(
                "train",
                f"{method.name}.{budget}.seed{seed}",
                f"{PACKAGE}.evaluate",
                parameters | {"split": split, "training": training},
                needs,
                method.modules,
                neural=options.trains_network,
            )
            inputs[f"scores/{job.name}"] = job
        return summary_job(self, name, PACKAGE, dataset.TASK, inputs)
