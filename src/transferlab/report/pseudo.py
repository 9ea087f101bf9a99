"""A `pseudo-tasks` study's part of the report."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor
from torch.nn import functional

from transferlab.features import gabor, pseudo_tasks
from transferlab.jobs import Context
from transferlab.methods.checkpoints import read_tensors
from transferlab.report.published import Published, published_table
from transferlab.report.results import Results
from transferlab.report.section import Section
from transferlab.report.style import panels
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows
from transferlab.studies.pseudo.summary import PseudoTaskSummary

_MUTCH = (
    "A hand-built hierarchy with an SVM, on full-size images and with the background as a class. "
    "Our images are grey and 140 pixels square, and a mirror may hold reduced copies."
)
PUBLISHED = [
    Published("objects", budget, "Mutch and Lowe 2006", value, "pseudo-tasks", _MUTCH)
    for budget, value in ((15, 0.51), (30, 0.56))
]


def write_section(job: PseudoTaskSummary, context: Context) -> None:
    results = Results.of(job, context, [job.evaluations[0].task], "accuracy", "images a class")
    section = Section(context.output, job.name, results, _protocol(job), "Adding made-up tasks")
    section.tables += published_table(results, PUBLISHED)
    bank = _sheet(gabor.filter_bank().transpose(0, 1).flatten(0, 1), len(gabor.SIZES))
    section.add_figure(
        "filter-bank", _show({"": bank}, 2), "The Gabor filters: 4 orientations × 16 scales."
    )
    if not job.data.dataset.is_private:
        section.add_figure(
            "stages",
            _stages(context.folders[job.data], job.generator.cells),
            "One image through the generator's stages.",
        )
    filters = {
        method: _sheet(read_tensors(path)["trunk.0.weight"][:, 0], 8)
        for method in results.methods
        if (path := _folders(job, context, method)[0] / "network.safetensors").exists()
    }
    section.add_figure(
        "first-layer", _show(filters, 1.7), "First-layer filters at the smallest budget."
    )
    section.write()


def _sheet(tiles: Tensor, across: int) -> np.ndarray:
    """Tiles side by side, each scaled to its own range about zero."""
    tiles = tiles / tiles.abs().amax(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    tiles = functional.pad(tiles, [0, 1, 0, 1], value=torch.nan)
    return np.block([list(row.numpy()) for row in tiles.split(across)])


def _show(pictures: Mapping[str, np.ndarray], height: float) -> Figure:
    figure, every = panels(len(pictures), height, across=5)
    for axes, (title, picture) in zip(every, pictures.items(), strict=True):
        axes.imshow(picture, cmap="gray", interpolation="nearest")
        axes.set_title(title, fontsize=8)
        axes.set_axis_off()
    return figure


def _stages(data: Path, cells: int) -> Figure:
    # The last class, which in Caltech-101 is not one of faces.
    row = int(read_arrays(data / "labels.npz")["labels"].argmax())
    (image,) = read_rows(data / "images.npy", [row])
    responses = gabor.filter_image(torch.from_numpy(image) / 255)
    maps = gabor.as_bytes(gabor.pool_bands(responses))
    template = pseudo_tasks.sample_template(maps, np.random.default_rng(0))
    cosines = pseudo_tasks.match(maps, template[None])
    pictures = {
        "image": image,
        "4 of 64 filter responses": _sheet(responses[8:12], 2),
        "4 of 32 pooled maps": _sheet(maps[1].float(), 2),
        "one template, 4 of 8 bands": _sheet(cosines[:4, ..., 0], 2),
        "its values": pseudo_tasks.pool_matches(cosines, cells).view(cells, cells).numpy(),
    }
    return _show(pictures, 2.2)


def _protocol(job: PseudoTaskSummary) -> list[str]:
    generator, split = job.generator, job.evaluations[0].split
    trainings = [setup.training for run in job.evaluations if run.neural for setup in run.setups]

    def each(key: str) -> str:
        return " or ".join(dict.fromkeys(str(getattr(training, key)) for training in trainings))

    return [
        f"Data set {job.data.name}. Up to {split.test_images} images of each class "
        f"are {'spare, for validation' if split.validate else 'a fixed test set'}; "
        f"each repeat ({len(job.seeds)} in all) draws its labelled images from the "
        "others. Accuracy is the mean over classes.",
        f"Each network is the {each('network')} one, trained for {each('steps')} steps of "
        f"{each('batch_size')} images with the same augmentation. It predicts from shifted "
        f"views, by a {each('readout')} readout of its features.",
        f"The {generator.templates} templates, the scaling and the PCA come from the labelled "
        f"images alone. A method that says so also gets up to {split.unlabelled:,} "
        "unlabelled images from outside the test set.",
    ]


def _folders(job: PseudoTaskSummary, context: Context, method: str) -> list[Path]:
    return [context.folders[one] for one in job.evaluations if one.method.name == method]
