"""The job that makes one split's pseudo-tasks. All fitting sees labelled images only."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from transferlab.datasets.sampling import generator
from transferlab.jobs import Context, Job
from transferlab.progress import track
from transferlab.settings import Settings
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows
from transferlab.studies.pseudo.protocol import SplitRule, split_images

if TYPE_CHECKING:
    from torch import Tensor

    from transferlab.studies.pseudo.filter import FilterImages
    from transferlab.studies.pseudo.prepare import ReadPictures


class Generator(Settings):
    templates: int = Field(256, ge=1, description="K, the number of sampled templates.")
    cells: int = Field(4, ge=1, le=20, description="Final pooling is over cells × cells regions.")
    components: int | None = Field(256, ge=1, description="PCA's output; null for no PCA.")
    whitening: float = Field(0.5, ge=0, le=1, description="1 gives all components equal variance.")


class GenerateTasks(Job[None]):
    stage = "pseudo_tasks"

    data: ReadPictures
    gabor: FilterImages | None
    """Without it, the templates are patches of the images themselves."""
    seed: int
    split: SplitRule
    flips: bool
    settings: Generator

    def run(self, context: Context) -> None:
        import torch

        from transferlab.features.gabor import mirrored
        from transferlab.features.pseudo_tasks import (
            Reduction,
            match,
            pool_matches,
            sample_template,
        )
        from transferlab.methods.checkpoints import write_tensors

        settings, random = self.settings, generator("templates", self.seed)
        split = split_images(read_arrays(context.folders[self.data] / "labels.npz"), self.split)
        origins = random.choice(split.labelled, settings.templates)
        templates = torch.stack(
            [sample_template(maps, random) for maps in self._maps(context, origins)]
        )

        def values(rows: np.ndarray, views: int) -> Iterator[Tensor]:
            """For each image, (views, values): as it is, then mirrored."""
            for maps in self._maps(context, track(list(rows), "images")):
                both = (maps, mirrored(maps))[:views]
                yield torch.stack(
                    [pool_matches(match(view, templates), settings.cells) for view in both]
                )

        trained = 1 + self.flips
        labelled = torch.stack(list(values(split.labelled, trained)), dim=1)
        reduce = Reduction.fit(labelled.flatten(0, 1), settings.components, settings.whitening)
        found = {"labelled": reduce(labelled), "templates": templates}
        for name, rows, views in (
            ("unlabelled", split.unlabelled, trained),
            ("test", split.test, 1),
        ):
            reduced = [reduce(image)[:, None] for image in values(rows, views)]
            found[name] = torch.cat([found["labelled"][:views, :0], *reduced], dim=1)
        write_tensors(context.output / "values.safetensors", found)

    def _maps(self, context: Context, rows: Iterable[int]) -> Iterator[Tensor]:
        import torch

        from transferlab.features.pseudo_tasks import image_maps

        if self.gabor:
            return map(torch.from_numpy, read_rows(context.folders[self.gabor] / "maps.npy", rows))
        images = read_rows(context.folders[self.data] / "images.npy", rows)
        return (image_maps(torch.from_numpy(image)[None])[0] for image in images)
