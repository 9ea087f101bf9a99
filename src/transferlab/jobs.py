"""How a study describes its work to the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
class _Record:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, eq=False)(cls)


class Job(_Record, ABC):
    """One process. Its key is made of its fields, and of its module with all that this imports.

    A field holds plain values, settings, dataclasses, or lists and dictionaries of them. A `Job`
    among them is an input, a data file is fetched and verified, and the code of a method or a data
    set joins the key. Planning imports every job's module, so `run` imports what is heavy.
    """

    name: str
    after: Sequence["Job"] = ()
    """Checks that must pass before it starts, though it does not read their results."""

    @property
    @abstractmethod
    def stage(self) -> str:
        """The Snakemake rule that runs it."""

    @property
    def neural(self) -> bool:
        """Whether it runs on the chosen `device`."""
        return False

    @abstractmethod
    def run(self, context: "Context") -> None: ...


@dataclass(frozen=True)
class Context:
    """What a running job is given."""

    folders: Mapping[Job, Path]
    """Where each of the jobs in its fields has left its results."""
    files: Mapping[str, Path]
    """Verified data files, by name."""
    output: Path
    """An empty folder, which becomes the job's folder once the job has succeeded."""
    checkpoints: Path
    """A folder that outlives an interruption, and is deleted on success."""
    device: str = "cpu"
