"""A job as the plan hands it to the process that runs it."""

from dataclasses import dataclass
from typing import Any

from transferlab.datasets.sources import Source


@dataclass(frozen=True)
class PlannedJob:
    study: str
    stage: str
    name: str
    key: str
    modules: list[str]
    """The entry module, then those that it imports by name."""
    code: str
    libraries: dict[str, str]
    parameters: dict[str, Any]
    inputs: dict[str, str]
    after: list[str]
    sources: list[Source]
    device: str | None
    """None for a job that has no use for an accelerator."""
    method: str | None
    """The method that it scores, if that is what it does."""

    @property
    def path(self) -> str:
        """Its folder, relative to `results/`."""
        return f"{self.study}/{self.stage}/{self.name}-{self.key}"

    @property
    def title(self) -> str:
        return f"{self.study}/{self.stage}/{self.name}"

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "sources": [vars(source) for source in self.sources]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "PlannedJob":
        return cls(**{**fields, "sources": [Source(**source) for source in fields["sources"]]})
