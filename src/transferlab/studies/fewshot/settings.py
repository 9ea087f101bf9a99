"""The options of a `few-shot` study."""

from typing import Annotated

from pydantic import Field

from transferlab.model.catalog import MethodEntry
from transferlab.studies.base import Study
from transferlab.studies.fewshot.sets import ExamplesEntry, FewShotTask, ValidationTask
from transferlab.validation import Distinct, Name


class FewShotSettings(Study):
    pretrain_on: ExamplesEntry | None = Field(
        None, description="What our own encoders train on: a set's name, or a path as `data/base`."
    )
    hold_out: list[str] = Field(
        [], description="Its groups to keep from training. Episodes on that set use only these."
    )
    image_size: int = Field(
        28, ge=8, le=512, description="The side of an image in pixels, except for a backbone."
    )
    colour: bool | None = Field(
        None,
        description="By default, a set keeps any colour that it has. `false` makes all grey, and "
        "`true` gives all three channels. A backbone always sees the colours.",
    )
    normalise: bool = Field(
        False, description="Centre and scale each character by its ink, except for a backbone."
    )
    tasks: dict[Name, FewShotTask] = Field(min_length=1, description="The tasks, by name.")
    validation: ValidationTask | None = Field(
        None, description="The episodes that choose among a sweep's settings. No task shares them."
    )
    shots: Annotated[list[Annotated[int, Field(ge=1)]], Distinct] = Field(
        [1, 5], min_length=1, description="The budgets: support examples for each class."
    )
    queries: int = Field(5, ge=1, description="Queries for each class of an episode.")
    episodes: int = Field(1000, ge=1, description="Episodes for each task and budget.")
    encoders: dict[Name, MethodEntry] = Field(
        {}, description="Settings of the encoders. A backbone is `{use: pretrained, backbone: …}`."
    )
    classifiers: dict[Name, MethodEntry] = Field({}, description="Settings of the classifiers.")
    methods: Annotated[list[str], Distinct] = Field(
        description="Each is `<encoder>+<classifier>`, or a classifier that needs no encoder."
    )
