"""A pretrained backbone as a study's encoder, and the vectors that it has made of one set."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.errors import TransferlabError
from transferlab.features.embedding import BackboneEntry, Embedding
from transferlab.jobs import Context
from transferlab.options import MethodOptions
from transferlab.studies.fewshot.prepare import ReadExamples

PRETRAINED = "pretrained"


class BackboneOptions(MethodOptions):
    not_swept: ClassVar[tuple[str, ...]] = ("parts",)

    backbone: BackboneEntry = Field(description="A Hugging Face name, or a local folder.")
    parts: int = Field(2, ge=1, le=1000, description="The jobs that share the embedding of a set.")


@dataclass(frozen=True)
class BackboneVectors:
    data: ReadExamples
    embedding: Embedding

    def read(self, context: Context) -> np.ndarray:
        embedded = context.result(self.embedding.data)
        classes = np.array(embedded.target.class_names)[embedded.labels]
        if not np.array_equal(classes, self.data.read(context).classes):
            raise TransferlabError(
                f"{self.data.name}: `load` must give the same images in the same order at any size"
            )
        return self.embedding.vectors(context)
