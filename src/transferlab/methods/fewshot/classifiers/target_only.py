"""No pretraining: cosine prototypes of the same support set's blurred pixels, or its letters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from transferlab.methods.fewshot.classifiers import prototypes
from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor

HASHED_COLUMNS = 4096
IMAGES_AT_ONCE = 512


class Options(ClassifierOptions):
    uses_encoder: ClassVar[bool] = False
    embeds_texts: ClassVar[bool] = True

    blur: float = Field(0.04, gt=0, description="The Gaussian's σ, as a share of the image's side.")


def embed(images: Tensor, options: Options) -> Tensor:
    import torch

    return torch.cat([_blurred(part, options) for part in images.split(IMAGES_AT_ONCE)])


def _blurred(images: Tensor, options: Options) -> Tensor:
    """Blur, and move each image's centre of ink to the middle."""
    import torch

    from transferlab.methods.networks import as_input

    planes = as_input(images) + 1e-8
    ink, side = planes.sum(dim=1), planes.shape[-1]
    places = (torch.arange(side, device=images.device) + 0.5) / side
    blurs = []
    for profile in (ink.sum(dim=2), ink.sum(dim=1)):
        centre = profile @ places / profile.sum(dim=1)
        distances = places[:, None] - 0.5 + centre[:, None, None, None] - places
        blurs.append(torch.exp(-((distances / options.blur) ** 2) / 2))
    pixels = (blurs[0] @ planes @ blurs[1].mT).flatten(1)
    return unit(pixels - pixels.mean(dim=1, keepdim=True))


def embed_texts(texts: Sequence[str], options: Options) -> Tensor:
    """Which runs of 3 to 5 letters each has. Hashing them learns nothing from other texts."""
    import numpy as np
    import torch
    from sklearn.feature_extraction.text import HashingVectorizer

    counts = HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 5), n_features=HASHED_COLUMNS, dtype=np.float32
    ).transform(texts)
    counts.data = np.sign(counts.data)
    return unit(torch.from_numpy(counts.toarray()))


def classify(episodes: Episodes, options: Options) -> Tensor:
    return prototypes.classify(episodes, prototypes.Options())
