"""Gabor filters and their pooling: the first two stages of the pseudo-task generator."""

from functools import cache

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional

SIZES = range(7, 39, 2)
ORIENTATIONS = 4
CELL = 4
ASPECT = 0.3


@cache
def filter_bank() -> Tensor:
    """(16 scales, 4 orientations, 37, 37). Each has zero mean, unit length and its own size."""
    bank = torch.zeros(len(SIZES), ORIENTATIONS, SIZES[-1], SIZES[-1])
    angles = torch.arange(ORIENTATIONS)[:, None, None] * torch.pi / ORIENTATIONS
    for scale, (size, divisor) in enumerate(
        zip(SIZES, torch.linspace(4, 3.25, len(SIZES)), strict=True)
    ):
        wavelength, offsets = 2 * size / divisor, torch.arange(size) - size // 2
        y, x = torch.meshgrid(offsets, offsets, indexing="ij")
        across, along = x * angles.cos() + y * angles.sin(), y * angles.cos() - x * angles.sin()
        envelope = torch.exp(-(across**2 + (ASPECT * along) ** 2) / (2 * (0.8 * wavelength) ** 2))
        disc = x**2 + y**2 <= (size / 2) ** 2
        waves = envelope * torch.cos(2 * torch.pi * across / wavelength) * disc
        waves = (waves - waves.sum(dim=(1, 2), keepdim=True) / disc.sum()) * disc
        waves /= torch.linalg.matrix_norm(waves, keepdim=True)
        bank[scale] = functional.pad(waves, [(SIZES[-1] - size) // 2] * 4)
    return bank


@cache
def _matrices(side: int) -> tuple[np.ndarray, np.ndarray]:
    """What multiplies a window of column spectra, and what turns the product back into rows."""
    flipped = filter_bank().flatten(0, 1).flip(1).numpy()
    spectra = np.fft.rfft(flipped, side, axis=1).transpose(1, 2, 0)
    # Complex products, written out in real numbers: (frequencies, real or imaginary, 2 × 37, 64).
    parts = [[spectra.real, -spectra.imag], [spectra.imag, spectra.real]]
    mixing = np.stack([np.concatenate(part, axis=1) for part in parts], axis=1)
    units = np.eye(2 * len(spectra)).view(complex)
    inverse = np.fft.irfft(units, side)[:, SIZES[-1] - 1 :].T
    return np.ascontiguousarray(mixing, np.float32), np.ascontiguousarray(inverse, np.float32)


def filter_image(image: Tensor) -> Tensor:
    """(140, 140) -> the filters' absolute responses (64, 104, 104).

    Convolution down the columns is done by Fourier transform, and along the rows directly. The work
    is then two large matrix products, which run much faster than 64 inverse transforms.
    """
    mixing, inverse = _matrices(len(image))
    windows = sliding_window_view(np.fft.rfft(image.numpy(), axis=0), SIZES[-1], axis=1)
    products = np.concatenate([windows.real, windows.imag], axis=2)[:, None] @ mixing
    responses = inverse @ products.reshape(inverse.shape[1], -1)
    return torch.from_numpy(responses).view(len(inverse), len(inverse), -1).abs_().permute(2, 0, 1)


def pool_bands(responses: Tensor) -> Tensor:
    """(64, 104, 104) -> (32, 26, 26): the largest in each pair of scales and each 4×4 cell."""
    cells = functional.max_pool2d(responses.permute(1, 2, 0)[None].permute(0, 3, 1, 2), CELL)[0]
    return torch.unflatten(cells, 0, (-1, 2, ORIENTATIONS)).amax(dim=1).flatten(0, 1)


def as_bytes(pooled: Tensor) -> Tensor:
    """(32, 26, 26) -> (8, 4, 26, 26) bytes. The square root keeps faint edges from vanishing."""
    return torch.unflatten(
        (pooled.sqrt() * 80).round().clamp(max=255).byte(), 0, (-1, ORIENTATIONS)
    )


def mirrored(maps: Tensor) -> Tensor:
    """The maps (..., orientations, height, width) that the mirror image would give."""
    return maps.flip(-1)[..., -torch.arange(maps.shape[-3]), :, :]
