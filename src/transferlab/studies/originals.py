"""How a job that fine-tunes finds the texts or images, and their backbone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from transferlab.datasets.files import Local
from transferlab.features.raw_inputs import RawInputs
from transferlab.jobs import Context, Job
from transferlab.model.method import Method
from transferlab.model.recipe import Recipe
from transferlab.options import MethodOptions
from transferlab.studies.stored_items import stored_items

if TYPE_CHECKING:  # their code reaches a job's key through its input, if it has one
    from transferlab.features.embedding import EmbedPart, FetchBackbone


@dataclass(frozen=True)
class StoredOriginals:
    """A job that has this among its fields is `neural`."""

    data: Job
    files: Sequence[Local]
    backbone: FetchBackbone

    @classmethod
    def of(cls, part: EmbedPart) -> StoredOriginals:
        return cls(part.data, part.files, part.backbone)

    def read(self, context: Context) -> RawInputs:
        items = stored_items(context.folders[self.data], context.files)
        return RawInputs.of(items, self.backbone.pretrained(context), context.device)


def tunes_backbone(method: Method[MethodOptions]) -> bool:
    return any(Recipe(one.module, one.options).tunes_backbone for one in method.settings)
