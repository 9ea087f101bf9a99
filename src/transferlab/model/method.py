"""A method that params.yaml picks by name. In a job's field, it joins that job's key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Generic, TypeVar

from transferlab.options import LearnerEntry, MethodOptions, Teacher

Options = TypeVar("Options", bound=MethodOptions, covariant=True)


@dataclass(frozen=True)
class Method(Generic[Options]):
    name: str
    module: str
    options: Options
    """With a sweep, those of its first setting. Every setting has the same traits."""
    sweep: Sequence["Method[Options]"] = ()
    """Each setting that `{sweep: [...]}` gives it, for the protocol to choose from."""
    values: Mapping[str, str] = field(default_factory=dict, hash=False)
    """For one such setting, the swept values by their dotted keys."""
    features: str = ""
    """What stands before the `+` in its name, or else the study's usual features."""

    @property
    def is_source_alone(self) -> bool:
        """It sees no target row, with a label or without."""
        return not (self.options.uses_target_labels or self.options.transductive)

    @property
    def learners(self) -> list[LearnerEntry]:
        """More than one where a sweep chooses it."""
        learners = [setting.options.baseline_learner for setting in self.settings]
        return list({repr(learner): learner for learner in learners if learner}.values())

    @property
    def settings(self) -> Sequence["Method[Options]"]:
        return self.sweep or [self]

    @property
    def code(self) -> ModuleType:
        return import_module(self.module)

    @property
    def modules(self) -> tuple[str, ...]:
        return self.module, type(self.options).__module__, *self.options.imports

    @property
    def takes_source_rows(self) -> bool:
        """A few-shot classifier meets the source only through its encoder."""
        return self.teacher == "source" and self.options.family != "few-shot"

    @property
    def teacher(self) -> Teacher | None:
        """None for a baseline."""
        return self.options.learns_from if self.options.uses_source else None
