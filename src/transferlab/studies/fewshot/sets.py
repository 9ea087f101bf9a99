"""How params.yaml names the images or texts of a `few-shot` study."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from transferlab.settings import Settings


class Examples(Settings):
    images: str | None = Field(None, description="An image set's name, or a folder's path.")
    texts: str | None = Field(None, description="Instead, the path of a table of texts.")
    label: str | None = Field(None, description="Its column of classes, if no name tells.")
    ignore: list[str] = Field([], description="Its columns of text that are not to be used.")
    encoding: str | None = Field(None, description="Of its file; detected if not given.")
    per_class: int | None = Field(
        None, ge=1, description="Use at most this many of each class: a fixed random sample."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.images) == bool(self.texts):
            raise ValueError("give either `images` or `texts`")
        if self.images and (self.label or self.ignore or self.encoding):
            raise ValueError("`label`, `ignore` and `encoding` are for `texts`, not `images`")
        return self

    @property
    def name(self) -> str:
        return self.images or self.texts or ""


ExamplesEntry = Annotated[
    Examples, BeforeValidator(lambda given: {"images": given} if isinstance(given, str) else given)
]
"""For images, the name alone will do."""


class FewShotTask(Examples):
    ways: int | None = Field(
        None, ge=2, description="Classes in an episode. Left out: the set's published trials."
    )
    within_group: bool = Field(False, description="Take an episode's classes from one alphabet.")

    @model_validator(mode="after")
    def _trials_are_whole(self) -> Self:
        if self.ways is None and (self.texts or self.per_class):
            raise ValueError("with `texts` or `per_class`, `ways` is required")
        return self


class ValidationTask(FewShotTask):
    ways: int = Field(ge=2, description="Classes in an episode.")
    episodes: int = Field(300, ge=1, description="Episodes for each budget.")
