"""A backbone, as params.yaml names it."""

from pydantic import Field

from transferlab.settings import Settings


class Backbone(Settings):
    name: str = Field(min_length=1, description="A Hugging Face name, or a local folder.")
    revision: str | None = Field(None, description="The commit to use, on Hugging Face.")
    image_size: int | None = Field(
        None, ge=16, le=1024, description="The side of its images, in pixels. By default, its own."
    )
