"""The job that makes one split's pseudo-tasks. All fitting sees labelled images only."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from transferlab.evaluation.splits import generator
from transferlab.features.gabor import mirrored
from transferlab.features.pseudo_tasks import (
    Reduction,
    image_maps,
    match,
    pool_matches,
    sample_template,
)
from transferlab.progress import track
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows
from transferlab.studies.context import Context
from transferlab.studies.pseudo.protocol import split_images
from transferlab.studies.weights import write_tensors


def run(context: Context) -> None:
    settings, random = context.parameters, generator("templates", context.parameters["seed"])
    split = split_images(read_arrays(context.inputs["data"] / "labels.npz"), settings["split"])
    origins = random.choice(split.labelled, settings["templates"])
    templates = torch.stack([sample_template(maps, random) for maps in _maps(context, origins)])

    def values(rows: np.ndarray, views: int) -> Iterator[Tensor]:
        """For each image, (views, values): as it is, then mirrored."""
        for maps in _maps(context, track(list(rows), "images")):
            both = (maps, mirrored(maps))[:views]
            yield torch.stack(
                [pool_matches(match(view, templates), settings["cells"]) for view in both]
            )

    trained = 1 + settings["flips"]
    labelled = torch.stack(list(values(split.labelled, trained)), dim=1)
    reduce = Reduction.fit(labelled.flatten(0, 1), settings["components"], settings["whitening"])
    found = {"labelled": reduce(labelled), "templates": templates}
    for name, rows, views in (("unlabelled", split.unlabelled, trained), ("test", split.test, 1)):
        reduced = [reduce(image)[:, None] for image in values(rows, views)]
        found[name] = torch.cat([found["labelled"][:views, :0], *reduced], dim=1)
    write_tensors(context.output / "values.safetensors", found)


def _maps(context: Context, rows: Iterable[int]) -> Iterator[Tensor]:
    if context.parameters["kind"] == "gabor":
        return map(torch.from_numpy, read_rows(context.inputs["gabor"] / "maps.npy", rows))
    images = read_rows(context.inputs["data"] / "images.npy", rows)
    return (image_maps(torch.from_numpy(image)[None])[0] for image in images)
