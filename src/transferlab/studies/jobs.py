"""How a study describes its work to the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from transferlab.datasets.files import DataFile
from transferlab.datasets.sources import Local


@dataclass(frozen=True, eq=False)
class Job:
    """One process. Whatever can change its result must be named here, since this makes its key."""

    stage: str
    """The Snakemake rule that runs it."""
    name: str
    entry: str
    """The module whose `run(context)` does the work."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, "Job"] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    """Modules that the entry imports by name, such as a method or a data set."""
    files: tuple[DataFile | Local, ...] = ()
    neural: bool = False
    """Whether it runs on the chosen `device`."""
    after: tuple["Job", ...] = ()
    """Checks that must pass before it starts, though it does not read their results."""
