"""A pretrained backbone as a study's encoder, and the vectors that it has made of one set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.errors import TransferlabError
from transferlab.features.embedding import BackboneEntry, EmbedPart, joined_vectors
from transferlab.jobs import Context, Job
from transferlab.options import MethodOptions
from transferlab.studies.fewshot.originals import CLASSES_FILE
from transferlab.studies.fewshot.prepare import ReadExamples

PRETRAINED = "pretrained"


class BackboneOptions(MethodOptions):
    not_swept: ClassVar[tuple[str, ...]] = ("parts",)

    backbone: BackboneEntry = Field(description="A Hugging Face name, or a local folder.")
    parts: int = Field(2, ge=1, le=1000, description="The jobs that share the embedding of a set.")


@dataclass(frozen=True)
class BackboneVectors:
    data: ReadExamples
    originals: Job | None
    """The images that were embedded. Texts are embedded as `data` has them."""
    parts: Sequence[EmbedPart]

    def read(self, context: Context) -> np.ndarray:
        if self.originals and not np.array_equal(
            np.load(context.folders[self.originals] / CLASSES_FILE), self.data.read(context).classes
        ):
            raise TransferlabError(
                f"{self.data.name}: `load` must give the same images in the same order at any size"
            )
        return joined_vectors(self.parts, context)
