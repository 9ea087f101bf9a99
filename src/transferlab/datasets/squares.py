"""Images of any size, squeezed into the squares that pseudo-tasks and their networks work on."""

import numpy as np
from PIL import Image

from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError

SIDE = 140
"""What the Gabor filters were designed for."""


def image_at(table: Table, row: int) -> Image.Image:
    """In RGB, from its file or from an array. No other image is read."""
    if any(isinstance(one, PixelInput) for one in table.inputs):
        return Image.fromarray(table.pixels.values[row]).convert("RGB")
    if table.images is None:
        raise TransferlabError("a `pseudo-tasks` study needs images, and this data has none")
    return table.images[row]


def square(image: Image.Image, side: int = SIDE, colour: bool = False) -> np.ndarray:
    """Bytes (side, side), or in colour (side, side, 3). `side` must divide `SIDE`."""
    full = image.convert("RGB" if colour else "L").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    pixels, cell = np.asarray(full, np.uint16), SIDE // side
    total = sum(pixels[y::cell, x::cell] for y in range(cell) for x in range(cell))
    return np.asarray(total // cell**2, np.uint8)
