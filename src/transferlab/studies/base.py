"""What every kind of study has in common."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field

from transferlab.errors import ParameterError, unknown
from transferlab.jobs import Job
from transferlab.options import BASELINE
from transferlab.settings import Settings
from transferlab.studies.summary import Summary
from transferlab.validation import Distinct


class Study(Settings):
    saves_model: ClassVar[bool] = False
    """Whether it publishes `model/` and `verdict.json`, and its report quotes rows."""

    kind: str = Field(description="The kind of study, which decides the other keys.")
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Distinct] = Field(
        [0], min_length=1, description="Each seed has its own jobs, so adding one repeats nothing."
    )
    margin: float = Field(
        0.01, gt=0, description="A gain whose interval lies within ± this is called equivalent."
    )
    reference: str | None = Field(
        None, description="A method to measure every gain against, in place of `target-only`."
    )

    @abstractmethod
    def plan(self, name: str, folder: Path) -> Job:
        """The study's summary job, from which all its other jobs can be reached."""

    def summary(self, name: str, folder: Path) -> Job:
        """`plan`, with the `reference`. No other job knows of that, so a change refits nothing."""
        job = self.plan(name, folder)
        if self.reference is None:
            return job
        methods = job.methods if isinstance(job, Summary) else []
        if not isinstance(job, Summary) or self.reference not in methods:
            problem = unknown("method", self.reference, methods)
            raise ParameterError(f"studies.{name}.reference", problem)
        return replace(job, reference=self.reference)

    def without_methods(self, names: Collection[str]) -> Self:
        """For a study that saves a model, which is worth having though some methods fail."""
        kept = {name: entry for name, entry in dict(self)["methods"].items() if name not in names}
        reference = None if self.reference in names else self.reference
        return self.model_copy(update={"methods": kept, "reference": reference})


def require_baseline(methods: Collection[str], path: str) -> None:
    if BASELINE not in methods:
        raise ParameterError(path, f"{BASELINE} is required: every gain is measured against it")
