"""The jobs that fetch a pretrained backbone and embed texts or images with it, in any study."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator

from transferlab.datasets.files import Local
from transferlab.errors import ParameterError
from transferlab.features.backbones.hub import model_folder, pin_backbone
from transferlab.features.backbones.settings import Backbone
from transferlab.features.pretrained import Pretrained
from transferlab.jobs import Context, Job
from transferlab.progress import track
from transferlab.storage import read_json, write_bytes, write_json
from transferlab.studies.stored_items import stored_items

BackboneEntry = Annotated[
    Backbone, BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)
]
"""Its name alone will do."""
# A piece is what an interruption can lose. Texts need many, to make batches of one length.
IMAGES_IN_A_PIECE, TEXTS_IN_A_PIECE = 64, 512


class FetchBackbone(Job):
    """It settles the commit once, so that every later job has the same weights."""

    stage = "data"

    backbone: Backbone
    weights: Local | None
    """A backbone in a local folder, so that its files are part of the key."""

    @classmethod
    def of(cls, name: str, backbone: Backbone, folder: Path, path: str) -> "FetchBackbone":
        """`folder` is the study folder, and `path` the backbone's place in params.yaml."""
        place = Path(backbone.name).expanduser()
        is_local = (folder / place).is_dir()
        if not is_local and (place.is_absolute() or backbone.name.startswith(".")):
            raise ParameterError(path, f"the folder {backbone.name} does not exist")
        weights = Local(place.as_posix()) if is_local else None
        return cls(name=f"{name}.backbone", backbone=backbone, weights=weights)

    def run(self, context: Context) -> None:
        name, revision = self.backbone.name, self.backbone.revision
        if self.weights:
            revision = pin_backbone(str(context.files[self.weights.name].resolve())).revision
        elif revision:
            revision = model_folder(name, revision).name
        else:
            revision = pin_backbone(name).revision
        write_json(context.output / "revision.json", revision)

    @property
    def files(self) -> list[Local]:
        return [self.weights] if self.weights else []

    def pinned(self, context: Context) -> Backbone:
        """For a job that has this one among its fields."""
        revision = read_json(context.folders[self] / "revision.json")
        return self.backbone.model_copy(update={"revision": revision})

    def pretrained(self, context: Context) -> Pretrained:
        """For a job that has this one, and its `files`, among its fields."""
        name = (
            str(context.files[self.weights.name].resolve()) if self.weights else self.backbone.name
        )
        return Pretrained.of(self.pinned(context).model_copy(update={"name": name}))


class EmbedPart(Job):
    """Every so many pieces of the items. The number of parts changes no vector."""

    stage = "features"
    neural = True

    data: Job
    files: Sequence[Local] = ()
    """The folders that its images, and a local backbone, lie in."""
    backbone: FetchBackbone
    part: int = 0
    parts: int = 1

    def items(self, context: Context) -> Sequence[Any]:
        return stored_items(context.folders[self.data], context.files)

    def run(self, context: Context) -> None:
        items, backbone = self.items(context), self.backbone.pretrained(context)
        size = TEXTS_IN_A_PIECE if items and isinstance(items[0], str) else IMAGES_IN_A_PIECE
        for start in track(range(0, len(items), size)[self.part :: self.parts], "pieces"):
            if not (kept := context.checkpoints / f"{start}.npy").exists():
                stream = io.BytesIO()
                np.save(stream, backbone.embed(items[start : start + size], context.device))
                write_bytes(kept, stream.getvalue())
            write_bytes(context.output / kept.name, kept.read_bytes())


Part = TypeVar("Part", bound=EmbedPart)


def embedding_parts(whole: Part, parts: int) -> list[Part]:
    whole = replace(whole, files=[*whole.files, *whole.backbone.files])
    return [replace(whole, name=f"{whole.name}.{n + 1}", part=n, parts=parts) for n in range(parts)]


def joined_vectors(parts: Sequence[EmbedPart], context: Context) -> np.ndarray:
    """A row for each item, in order."""
    pieces = [piece for part in parts for piece in context.folders[part].glob("*.npy")]
    return np.concatenate([np.load(piece) for piece in sorted(pieces, key=lambda p: int(p.stem))])
