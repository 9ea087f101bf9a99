"""What every kind of study has in common."""

from abc import abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field

from transferlab.errors import ParameterError
from transferlab.options import BASELINE
from transferlab.settings import Settings
from transferlab.studies.jobs import Job
from transferlab.studies.validation import Distinct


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

    @abstractmethod
    def plan(self, name: str, folder: Path) -> Job:
        """The study's summary job, from which all its other jobs can be reached."""

    def without_methods(self, names: Collection[str]) -> Self:
        """For a study that saves a model, which is worth having though some methods fail."""
        kept = {name: entry for name, entry in dict(self)["methods"].items() if name not in names}
        return self.model_copy(update={"methods": kept})


def require_baseline(methods: Collection[str], path: str) -> None:
    if BASELINE not in methods:
        raise ParameterError(path, f"{BASELINE} is required: every gain is measured against it")
