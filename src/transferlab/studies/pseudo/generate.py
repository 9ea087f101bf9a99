"""The jobs that make pseudo-tasks. Whatever they fit, they fit to a split's labelled images."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Protocol

import numpy as np
from PIL import ImageOps
from PIL.Image import Image
from pydantic import Field

from transferlab.datasets.reading import ReadDataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.squares import square
from transferlab.errors import TransferlabError
from transferlab.evaluation.splitters import Splitter
from transferlab.jobs import Context, Job
from transferlab.progress import track
from transferlab.settings import Settings
from transferlab.studies.pseudo.photos import ConvertImages

if TYPE_CHECKING:  # so that the other generators' keys do not cover the backbones' code
    from torch import Tensor

    from transferlab.features.embedding import Embedding

RawValues = Callable[[int, bool], "Tensor"]
"""From a row, and whether its image is mirrored, to a vector."""


class GeneratorSettings(Settings):
    templates: int = Field(256, ge=1, description="K, the number of sampled templates.")
    cells: int = Field(4, ge=1, le=20, description="Final pooling is over cells × cells regions.")
    components: int | None = Field(256, ge=1, description="PCA's output; null for no PCA.")
    whitening: float = Field(0.5, ge=0, le=1, description="1 gives all components equal variance.")


class Generator(Protocol):
    def raw_values(self, context: Context, labelled: np.ndarray, seed: int) -> RawValues:
        """For a job that has this among its fields."""


class FilterImages(ConvertImages):
    """The maps that templates are matched against."""

    gabor: bool
    """Whether they are pooled Gabor responses, or the grey image itself."""

    def converter(self) -> Callable[[Image], np.ndarray]:
        import torch

        from transferlab.features.gabor import as_bytes, filter_image, pool_bands
        from transferlab.features.pseudo_tasks import image_maps

        def maps(image: Image) -> np.ndarray:
            grey = torch.from_numpy(square(image))
            if self.gabor:
                return as_bytes(pool_bands(filter_image(grey / 255))).numpy()
            return image_maps(grey[None])[0].numpy()

        return maps


@dataclass(frozen=True)
class TemplateGenerator:
    """How well each region matches patches that are sampled from the labelled images."""

    maps: FilterImages
    templates: int
    cells: int

    def raw_values(self, context: Context, labelled: np.ndarray, seed: int) -> RawValues:
        import torch

        from transferlab.features.gabor import mirrored as mirror
        from transferlab.features.pseudo_tasks import match, pool_matches, sample_template

        maps, random = context.result(self.maps), generator("templates", seed)
        origins = random.choice(labelled, self.templates)
        templates = torch.stack([sample_template(torch.tensor(maps[n]), random) for n in origins])

        def matches(row: int, mirrored: bool) -> Tensor:
            own = torch.from_numpy(maps[row])
            return pool_matches(match(mirror(own) if mirrored else own, templates), self.cells)

        return matches


@dataclass(frozen=True)
class BackboneGenerator:
    """Distillation: a pretrained model's embedding. A mirror image is given the same one."""

    embedding: Embedding

    def raw_values(self, context: Context, labelled: np.ndarray, seed: int) -> RawValues:
        import torch

        vectors = torch.from_numpy(self.embedding.vectors(context))
        return lambda row, _: vectors[row]


class CallGenerator(ConvertImages):
    """What a plug-in's `generate` gives for each image: (views, values)."""

    module: str
    flips: bool

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.module,)

    def converter(self) -> Callable[[Image], np.ndarray]:
        generate, sizes = import_module(self.module).generate, list[int]()
        title = f"`generate` of {self.module.replace('.', '/')}.py"

        def checked(image: Image) -> np.ndarray:
            given = generate(image)
            try:
                values = np.asarray(given, np.float32).ravel()
            except (TypeError, ValueError) as error:
                raise TransferlabError(f"{title} gave no array of numbers ({error})") from error
            if not (len(values) and np.isfinite(values).all()):
                raise TransferlabError(f"{title} gave nothing, or a value that is not finite")
            sizes[:] = sizes or [len(values)]
            if len(values) != sizes[0]:
                raise TransferlabError(
                    f"{title} must give each image as many values, but gave {sizes[0]} and then "
                    f"{len(values)}"
                )
            return values

        def views(image: Image) -> np.ndarray:
            both = [image, ImageOps.mirror(image)] if self.flips else [image]
            return np.stack(list(map(checked, both)))

        return views


@dataclass(frozen=True)
class PlugInGenerator:
    values: CallGenerator

    def raw_values(self, context: Context, labelled: np.ndarray, seed: int) -> RawValues:
        import torch

        values = context.result(self.values)
        return lambda row, mirrored: torch.from_numpy(values[row][int(mirrored)])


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
    """Every generator's values are standardised and reduced in the same way."""

    stage = "pseudo_tasks"

    data: ReadDataset
    generator: Generator
    seed: int
    splitter: Splitter
    flips: bool
    components: int | None
    whitening: float

    def run(self, context: Context) -> PseudoTaskValues:
        import torch

        from transferlab.features.pseudo_tasks import Reduction

        (split,) = self.splitter.splits(context.result(self.data), self.seed)
        raw_values = self.generator.raw_values(context, split.train, self.seed)
        views = (False, True)[: 1 + self.flips]

        def values(rows: np.ndarray, views: tuple[bool, ...]) -> Iterator[Tensor]:
            for row in track(rows.tolist(), "images"):
                yield torch.stack([raw_values(row, mirrored) for mirrored in views])

        labelled = torch.stack(list(values(split.train, views)), dim=1)
        reduce = Reduction.fit(labelled.flatten(0, 1), self.components, self.whitening)
        others = chain(values(split.unlabelled, views), values(split.test, (False,)))
        parts = [reduce(labelled), *(reduce(image)[:, None] for image in others)]
        return PseudoTaskValues(
            np.r_[split.train, split.unlabelled, split.test],
            [torch.cat([p[n] for p in parts if n < len(p)]).numpy() for n in range(len(views))],
        )
