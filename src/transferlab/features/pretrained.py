"""A model's reference to its backbone, which it does not contain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from transferlab.datasets.checksums import content_checksum
from transferlab.errors import TransferlabError
from transferlab.features.kinds import Backbone
from transferlab.parts import Part


@dataclass(frozen=True)
class Pretrained(Part):
    name: str
    revision: str | None
    sha256: str | None
    """Of a local folder."""

    @classmethod
    def of(cls, backbone: Backbone) -> "Pretrained":
        folder = Path(backbone.name)
        sha256 = content_checksum(folder) if folder.is_absolute() else None
        return cls(backbone.name, backbone.revision, sha256)

    @cached_property
    def _checked(self) -> Backbone:
        folder = Path(self.name)
        if self.sha256 and not (folder.is_dir() and content_checksum(folder) == self.sha256):
            raise TransferlabError(
                f"the backbone in {folder} is gone, or has changed since training"
            )
        return Backbone(name=self.name, revision=self.revision)

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        from transferlab.features.backbones import embed_texts

        return embed_texts(self._checked.model_dump(), texts)

    def embed_images(self, paths: Sequence[Path]) -> np.ndarray:
        from transferlab.features.backbones import embed_images

        return embed_images(self._checked.model_dump(), paths)
