"""A sweep in a study's `training`. Every method gets it, and chooses for itself."""

from dataclasses import replace
from itertools import product
from typing import Annotated, Generic, TypeAlias, TypeVar

from pydantic import Discriminator, Tag

from transferlab.errors import ParameterError
from transferlab.model.method import Method, Options
from transferlab.model.sweeps import MOST_SETTINGS, is_sweep, method_of
from transferlab.options import MethodOptions
from transferlab.settings import Settings
from transferlab.validation import validate

Training = TypeVar("Training", bound=Settings)


def _form(given: object) -> str:
    inner = given.values() if isinstance(given, dict) else ()
    return "[swept]" if any(is_sweep(v) or _form(v) == "[swept]" for v in inner) else "[plain]"


Sweepable: TypeAlias = Annotated[
    Annotated[Training, Tag("[plain]")] | Annotated[dict[str, object], Tag("[swept]")],
    Discriminator(_form),
]
"""With a sweep, the block stays as written until the plan checks each of its settings."""


class _TrainingAlone(MethodOptions, Generic[Training]):
    training: Training


def with_training(
    method: Method[Options], training: Training | dict[str, object], kind: type[Training], path: str
) -> tuple[Method[Options], list[Training]]:
    """The method with both sweeps as one, and the training of each of its `settings`.

    `path` is the study's, in params.yaml.
    """
    if not isinstance(training, dict):
        return method, [training] * len(method.settings)

    def build(block: dict[str, object]) -> _TrainingAlone[Training]:
        return _TrainingAlone(training=validate(kind, block["training"], f"{path}.training"))

    trainings = method_of(method.name, method.module, {"training": training}, path, build)
    pairs = list(product(method.settings, trainings.settings))
    if len(pairs) > MOST_SETTINGS:
        raise ParameterError(
            f"{path}.methods.{method.name}",
            f"with the training's, its sweep has {len(pairs):,} settings; "
            f"at most {MOST_SETTINGS} are allowed",
        )
    sweep = [replace(own, values={**own.values, **other.values}) for own, other in pairs]
    joined = replace(method, sweep=sweep) if len(sweep) > 1 else method
    return joined, [other.options.training for _, other in pairs]
