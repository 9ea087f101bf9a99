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

from transferlab.features.gabor import filter_image, filter_image_directly, pool_bands
from transferlab.pipeline.provenance import peak_memory_mb
from transferlab.storage import write_arrays
from transferlab.studies.array_file import write_rows
from transferlab.studies.context import Context
from transferlab.studies.pseudo import filter as stage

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
            stage.run(Context({}, {"data": folder}, {}, folder, folder))
        print(f"peak memory after {count} images: {peak_memory_mb():.0f} MB")
