"""No pretraining: cosine prototypes of the same support images' blurred pixels."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from transferlab.methods.fewshot.classifiers import prototypes
from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    uses_encoder: ClassVar[bool] = False

    blur: float = Field(0.04, gt=0, description="The Gaussian's σ, as a share of the image's side.")


def embed(images: Tensor, options: Options) -> Tensor:
    """Blur, and move each image's centre of ink to the middle."""
    import torch

    ink = images.float() + 1e-6
    places = (torch.arange(images.shape[-1], device=images.device) + 0.5) / images.shape[-1]
    blurs = []
    for profile in (ink.sum(dim=2), ink.sum(dim=1)):
        centre = profile @ places / profile.sum(dim=1)
        distances = places[:, None] - 0.5 + centre[:, None, None] - places
        blurs.append(torch.exp(-((distances / options.blur) ** 2) / 2))
    pixels = (blurs[0] @ ink @ blurs[1].mT).flatten(1)
    return unit(pixels - pixels.mean(dim=1, keepdim=True))


def classify(episodes: Episodes, options: Options) -> Tensor:
    return prototypes.classify(episodes, prototypes.Options())
