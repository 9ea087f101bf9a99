"""The Gabor stage beside direct convolution, and its memory as the images grow in number.

python benchmarks/gabor.py
"""

import time
from itertools import repeat

import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.reading import DatasetModule, ReadDataset
from transferlab.datasets.table import Table
from transferlab.features.gabor import SIZES, filter_bank, filter_image, pool_bands
from transferlab.jobs import run_in_memory
from transferlab.pipeline.provenance import peak_memory_mb
from transferlab.studies.pseudo.generate import FilterImages


def filter_image_directly(image):
    """`filter_image` by convolution, each filter at its own size. The tests use it too."""
    responses = []
    for filters, size in zip(filter_bank(), SIZES, strict=True):
        spare = (SIZES[-1] - size) // 2
        own, seen = slice(spare, spare + size), slice(spare, len(image) - spare)
        responses.append(
            functional.conv2d(image[None, None, seen, seen], filters[:, None, own, own])
        )
    return torch.cat(responses, dim=1)[0].abs_()


if __name__ == "__main__":
    threadpool_limits(1)
    images, times = torch.rand(100, 140, 140), {}
    for function in (filter_image, filter_image_directly):
        function(images[0])
        started = time.perf_counter()
        for image in images:
            pool_bands(function(image))
        times[function] = (time.perf_counter() - started) / len(images)
    fast, direct = times.values()
    print(f"{fast * 1e3:.1f} ms an image, directly {direct * 1e3:.1f} ms: {direct / fast:.1f}×")
    for count in (100, 2000):
        pixels = PixelInput.on_disk(repeat((255 * images[0]).byte().numpy(), count))
        data = ReadDataset(name="noise", loader=DatasetModule("", ()))
        dataset = Dataset.of(Table(count, [pixels]), [])
        run_in_memory(
            FilterImages(name="gabor", data=data, folders=(), gabor=True), {data: dataset}
        )
        print(f"peak memory after {count} images: {peak_memory_mb():.0f} MB")
