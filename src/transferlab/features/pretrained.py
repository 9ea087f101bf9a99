"""A model's reference to its backbone, which it does not contain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.datasets.checksums import content_checksum
from transferlab.errors import TransferlabError
from transferlab.features.backbones.hub import model_folder
from transferlab.features.backbones.settings import Backbone
from transferlab.parts import Part


@dataclass(frozen=True)
class Pretrained(Part):
    name: str
    revision: str | None
    sha256: str | None
    """Of a local folder."""
    as_declared: bool = True
    """Not so in saved models of formats 1 and 2, which keep the vectors they were fitted on."""

    @classmethod
    def of(cls, backbone: Backbone) -> "Pretrained":
        folder = Path(backbone.name)
        sha256 = content_checksum(folder) if folder.is_absolute() else None
        return cls(backbone.name, backbone.revision, sha256)

    def embed_texts(self, texts: Sequence[str], device: str = "cpu") -> np.ndarray:
        """Rows of unit length, in float32. An empty text gives zeros."""
        return self._embed("texts", texts, device)

    def embed_images(
        self, paths: Sequence[Path], device: str = "cpu", white: float = 0
    ) -> np.ndarray:
        """Rows of unit length, in float32. `white` is the level of images deeper than 8 bits."""
        return self._embed("images", [(path, white) for path in paths], device)

    @cached_property
    def _folder(self) -> Path:
        folder = Path(self.name)
        if self.sha256 and not (folder.is_dir() and content_checksum(folder) == self.sha256):
            raise TransferlabError(
                f"the backbone in {folder} is gone, or has changed since training"
            )
        return model_folder(self.name, self.revision, self.as_declared)

    def _embed(self, takes: str, items: Sequence[Any], device: str) -> np.ndarray:
        from transferlab.features.backbones.loading import explained

        with explained(self.name):
            return np.asarray(_encoder(self, self._folder, takes, device).embed(items))


@lru_cache(maxsize=4)
def _encoder(backbone: Pretrained, folder: Path, takes: str, device: str) -> Any:
    from transferlab.features.backbones.formats_1_and_2 import CroppingEncoder, FirstTokensEncoder
    from transferlab.features.backbones.images import ImageEncoder
    from transferlab.features.backbones.texts import TextEncoder

    if takes == "texts":
        return (TextEncoder if backbone.as_declared else FirstTokensEncoder)(folder, device)
    return (ImageEncoder if backbone.as_declared else CroppingEncoder)(folder, device)
