"""The Gabor stage beside direct convolution, and its memory as the images grow in number.

python benchmarks/gabor.py
"""

import tempfile
import time
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional

from transferlab.datasets.reading import DatasetModule
from transferlab.features.gabor import SIZES, filter_bank, filter_image, pool_bands
from transferlab.jobs import Context
from transferlab.pipeline.provenance import peak_memory_mb
from transferlab.storage import write_arrays
from transferlab.studies.array_file import write_rows
from transferlab.studies.pseudo.filter import FilterImages
from transferlab.studies.pseudo.prepare import ReadPictures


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
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_rows(
                folder / "images.npy", count, repeat((255 * images[0]).byte().numpy(), count)
            )
            write_arrays(folder / "labels.npz", labels=np.zeros(count))
            data = ReadPictures(name="noise", dataset=DatasetModule("", ()))
            FilterImages(name="gabor", data=data).run(Context({data: folder}, {}, folder, folder))
        print(f"peak memory after {count} images: {peak_memory_mb():.0f} MB")
