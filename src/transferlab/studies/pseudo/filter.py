"""The job that filters and pools every image. Nothing is fitted, so all splits share it."""

import torch

from transferlab.features.gabor import as_bytes, filter_image, pool_bands
from transferlab.progress import track
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows, write_rows
from transferlab.studies.context import Context


def run(context: Context) -> None:
    count = len(read_arrays(context.inputs["data"] / "labels.npz")["labels"])
    images = read_rows(context.inputs["data"] / "images.npy", track(range(count), "images"))
    maps = (as_bytes(pool_bands(filter_image(torch.from_numpy(image) / 255))) for image in images)
    write_rows(context.output / "maps.npy", count, (pooled.numpy() for pooled in maps))
