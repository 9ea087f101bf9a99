"""Fine-tuning of the encoder as well as the cosine head, on distorted copies of the support images.

Each episode trains its own copy. Batch-norm keeps its stored statistics, so no query is looked at.
"""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.options import ClassifierOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(ClassifierOptions):
    trains_encoder: ClassVar[bool] = True

    episodes: int | None = Field(20, ge=1, description="Run on the first episodes only.")
    steps: int = Field(10, ge=0, description="Adam steps on each episode.")
    learning_rate: float = Field(1e-4, gt=0, description="Adam's rate, for encoder and head.")
    scale: float = Field(10, gt=0, description="Multiplies the cosines before the softmax.")
    jitter: float = Field(0.5, ge=0, description="The strength of the augmentation.")


def classify(episodes: Episodes, options: Options) -> Tensor:
    import torch

    rows = zip(episodes.support_rows, episodes.query_rows, strict=True)
    return torch.stack([_solve(episodes, options, *episode) for episode in rows])


def _solve(episodes: Episodes, options: Options, support: Tensor, queries: Tensor) -> Tensor:
    import torch
    from torch import nn
    from torch.nn import functional

    from transferlab.methods.fewshot.augmentation import distort
    from transferlab.methods.networks import as_input

    assert episodes.encoder is not None and episodes.images is not None
    encoder = copy.deepcopy(episodes.encoder)
    encoder.orientations = 1  # It is trained on upright images alone.
    head = nn.Parameter(unit(episodes.class_means(encoder.embed(episodes.images[support]))))
    optimiser = torch.optim.Adam([head, *encoder.parameters()], options.learning_rate, fused=True)
    images, random = as_input(episodes.images[support]), np.random.default_rng(0)
    for _ in range(options.steps):
        distorted = distort(images, encoder.photos, options.jitter, random)
        logits = options.scale * unit(encoder(distorted)) @ unit(head).T
        optimiser.zero_grad()
        functional.cross_entropy(logits, episodes.support_labels).backward()
        optimiser.step()
    embedded: Tensor = encoder.embed(episodes.images[queries])
    return options.scale * embedded @ unit(head.detach()).T
