"""Pseudo-task values (Ahmed et al. 2008): how well each part of an image matches sampled templates.

Maps are (bands, channels, height, width): pooled Gabor responses, or for the simple generator the
image itself. A match is an RBF of the distance between contrast-normalised patches.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from transferlab.errors import TransferlabError

PATCH = 7
# In grey levels: patches with less contrast than this are not blown up to full strength.
CONTRAST_FLOOR = 4.0
PATCH_IMAGE_SIDE = 35
# A value that hardly varies among a few labelled images would otherwise be huge in some others.
MOST_DEVIATIONS = 10
# A principal component this much weaker than the first is rounding error.
FAINTEST_COMPONENT = 1e-4


def image_maps(images: Tensor) -> Tensor:
    """The simple generator's maps: (images, 140, 140) -> (images, 1, 1, 35, 35)."""
    return functional.adaptive_avg_pool2d(images.float(), PATCH_IMAGE_SIDE)[:, None, None]


def patches(maps: Tensor) -> Tensor:
    """(bands, channels, 26, 26) -> (bands, 20, 20, channels × 49), centred, of length under 1."""
    windows = maps.float().permute(0, 2, 3, 1).contiguous().unfold(1, PATCH, 1).unfold(2, PATCH, 1)
    found = windows.permute(0, 1, 2, 4, 5, 3).flatten(3)
    found = found - found.mean(dim=-1, keepdim=True)
    return found.div_(found.norm(dim=-1, keepdim=True) + CONTRAST_FLOOR * found.shape[-1] ** 0.5)


def sample_template(maps: Tensor, random: np.random.Generator) -> Tensor:
    """One of an image's patches, more likely one with contrast."""
    candidates = patches(maps[[int(random.integers(len(maps)))]]).flatten(0, 2)
    weights = candidates.norm(dim=1).double().numpy() ** 2 + 1e-12
    return functional.normalize(
        candidates[random.choice(len(weights), p=weights / weights.sum())], dim=0
    )


def match(maps: Tensor, templates: Tensor) -> Tensor:
    """Cosines (bands, 20, 20, templates). The RBF rises with these, so it can wait for pooling."""
    grids = maps.float() - 128  # centred, so that the sums of squares below keep their precision
    filters = templates.view(len(templates), PATCH, PATCH, -1).permute(0, 3, 1, 2)
    size = templates.shape[1]
    moments = torch.stack([grids.sum(dim=1), grids.square().sum(dim=1)], dim=1)
    sums, squares = functional.avg_pool2d(moments, PATCH, 1, divisor_override=1).unbind(dim=1)
    lengths = (squares - sums**2 / size).clamp(min=0).sqrt() + CONTRAST_FLOOR * size**0.5
    # Templates have zero mean, so a patch's own mean drops out of the product.
    products = functional.conv2d(grids.contiguous(memory_format=torch.channels_last), filters)
    return products.permute(0, 2, 3, 1).div_(lengths[..., None])


def pool_matches(cosines: Tensor, cells: int) -> Tensor:
    """(templates × cells × cells,): the best match over all bands, in each cell of a grid."""
    best = cosines.amax(dim=0, keepdim=True).permute(0, 3, 1, 2)
    # For unit vectors, exp(−distance² / 2) is exp(cosine − 1).
    return torch.exp(functional.adaptive_max_pool2d(best, cells).flatten() - 1)


@dataclass(frozen=True)
class Reduction:
    """Standardisation, then optionally PCA. The values that come out have a mean square of 1."""

    means: Tensor
    deviations: Tensor
    axes: Tensor | None

    @classmethod
    def fit(cls, values: Tensor, components: int | None, whitening: float) -> "Reduction":
        if (values == values[0]).all():
            raise TransferlabError("the generator gives every labelled image the same values")
        means, deviations = values.mean(dim=0), values.std(dim=0) + 1e-6
        if components is None:
            return cls(means, deviations, None)
        standard = cls(means, deviations, None)(values)
        components = min(components, len(values) - 1, values.shape[1])
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            _, singular_values, axes = torch.svd_lowrank(
                standard, min(components + 20, *values.shape), 3
            )
        rank = int((singular_values > FAINTEST_COMPONENT * singular_values[0]).sum())
        components = min(components, rank)
        axes = axes[:, :components] / singular_values[:components] ** whitening
        return cls(means, deviations, axes / (standard @ axes).square().mean().sqrt())

    def __call__(self, values: Tensor) -> Tensor:
        standard = ((values - self.means) / self.deviations).clamp(
            -MOST_DEVIATIONS, MOST_DEVIATIONS
        )
        return standard if self.axes is None else standard @ self.axes
