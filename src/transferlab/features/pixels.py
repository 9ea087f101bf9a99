"""Features of thumbnails that need no pretraining."""

from collections.abc import Callable

import numpy as np

from transferlab.datasets.image_files import ImageFiles, thumbnail

THUMBNAILS_AT_ONCE = 256


def by_thumbnails(images: ImageFiles, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Apply `convert` to the images' thumbnails, a block at a time to bound the memory."""
    starts = range(0, len(images), THUMBNAILS_AT_ONCE)
    blocks = (images[start : start + THUMBNAILS_AT_ONCE] for start in starts)
    return np.concatenate([convert(np.array(list(map(thumbnail, block)))) for block in blocks])


def pixel_vectors(thumbnails: np.ndarray) -> np.ndarray:
    """(images, 48, 48, 3) bytes -> unit vectors of their coarse colours."""
    count, side = thumbnails.shape[:2]
    coarse = thumbnails.reshape(count, side // 4, 4, side // 4, 4, 3).mean(axis=(2, 4))
    centred = coarse.reshape(count, -1) - 127.4  # between two grey levels, so that none is zero
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def grey(thumbnails: np.ndarray) -> np.ndarray:
    return np.asarray(thumbnails.mean(axis=-1).round(), np.uint8)
