"""The last job of every study, which turns its results into its part of the report."""

from importlib import import_module

from transferlab.jobs import Context, Job
from transferlab.studies.base import Summary


class Summarise(Job[None]):
    """Its name is the study's."""

    stage = "summarise"

    summary: Summary
    writer: str
    """A module with `write_section(summary, context)`. It is named, since it is slow to import."""

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.writer,)

    def run(self, context: Context) -> None:
        import_module(self.writer).write_section(self.summary, context)
