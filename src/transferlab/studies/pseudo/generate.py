"""The jobs that make pseudo-tasks. Whatever they fit, they fit to a split's labelled images."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from transferlab.array_file import ArrayFile
from transferlab.datasets.reading import ReadDataset
from transferlab.datasets.sampling import generator
from transferlab.evaluation.splitters import Splitter
from transferlab.jobs import Context, Job
from transferlab.progress import track
from transferlab.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor


class GeneratorSettings(Settings):
    templates: int = Field(256, ge=1, description="K, the number of sampled templates.")
    cells: int = Field(4, ge=1, le=20, description="Final pooling is over cells × cells regions.")
    components: int | None = Field(256, ge=1, description="PCA's output; null for no PCA.")
    whitening: float = Field(0.5, ge=0, le=1, description="1 gives all components equal variance.")


class FilterImages(Job[ArrayFile]):
    """Every image's pooled Gabor responses. Nothing is fitted, so all splits share them."""

    stage = "features"

    data: ReadDataset

    def run(self, context: Context) -> ArrayFile:
        import torch

        from transferlab.features.gabor import as_bytes, filter_image, pool_bands

        images = context.result(self.data).table.pixels.values
        rows = track(range(len(images)), "images")
        responses = (filter_image(torch.from_numpy(images[row]) / 255) for row in rows)
        return ArrayFile.of(as_bytes(pool_bands(one)).numpy() for one in responses)


@dataclass(frozen=True)
class PseudoTaskValues:
    """What a network is to predict for each image of a split, beside its class."""

    rows: np.ndarray
    """The labelled images, the unlabelled ones, then the test images."""
    views: list[np.ndarray]
    """(rows, values); with `flips`, also for the mirror images of all but the test rows."""

    def of(self, rows: np.ndarray, mirrored: bool = True) -> np.ndarray:
        """(views, rows, values)"""
        order = np.argsort(self.rows)
        places = order[np.searchsorted(self.rows, rows, sorter=order)]
        return np.stack([view[places] for view in self.views[: 1 + mirrored]])


class GeneratePseudoTasks(Job[PseudoTaskValues]):
    """Another generator overrides `raw_values`, and is standardised and reduced in the same way."""

    stage = "pseudo_tasks"

    data: ReadDataset
    gabor: FilterImages | None
    """Without it, the templates are patches of the images themselves."""
    seed: int
    splitter: Splitter
    flips: bool
    settings: GeneratorSettings

    def run(self, context: Context) -> PseudoTaskValues:
        import torch

        from transferlab.features.pseudo_tasks import Reduction

        (split,) = self.splitter.splits(context.result(self.data), self.seed)
        raw_values, views = self.raw_values(context, split.train), (False, True)[: 1 + self.flips]

        def values(rows: np.ndarray, views: tuple[bool, ...]) -> Iterator[Tensor]:
            for row in track(rows.tolist(), "images"):
                yield torch.stack([raw_values(row, mirrored) for mirrored in views])

        labelled = torch.stack(list(values(split.train, views)), dim=1)
        settings = self.settings
        reduce = Reduction.fit(labelled.flatten(0, 1), settings.components, settings.whitening)
        others = chain(values(split.unlabelled, views), values(split.test, (False,)))
        parts = [reduce(labelled), *(reduce(image)[:, None] for image in others)]
        return PseudoTaskValues(
            np.r_[split.train, split.unlabelled, split.test],
            [torch.cat([p[n] for p in parts if n < len(p)]).numpy() for n in range(len(views))],
        )

    def raw_values(self, context: Context, labelled: np.ndarray) -> Callable[[int, bool], Tensor]:
        """A function from a row, and whether its image is mirrored, to a vector of values."""
        import torch

        from transferlab.features import gabor, pseudo_tasks

        images = context.result(self.data).table.pixels.values

        def maps(row: int) -> Tensor:
            if self.gabor:
                return torch.from_numpy(context.result(self.gabor)[row])
            return pseudo_tasks.image_maps(torch.from_numpy(images[row])[None])[0]

        random = generator("templates", self.seed)
        origins = random.choice(labelled, self.settings.templates)
        templates = torch.stack([pseudo_tasks.sample_template(maps(n), random) for n in origins])

        def matches(row: int, mirrored: bool) -> Tensor:
            own = gabor.mirrored(maps(row)) if mirrored else maps(row)
            return pseudo_tasks.pool_matches(
                pseudo_tasks.match(own, templates), self.settings.cells
            )

        return matches
