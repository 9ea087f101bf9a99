"""The Conv-4 encoder that every pretraining method trains."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from transferlab.errors import TransferlabError
from transferlab.methods.networks import as_input, pooled_blocks


class Encoder(nn.Module):
    def __init__(self, image_size: int, widths: Sequence[int], dimensions: int) -> None:
        super().__init__()
        side = image_size >> (len(widths) - 1)
        if not side:
            raise TransferlabError(
                f"{image_size}-pixel images are too small for {len(widths)} blocks"
            )
        # The last block does not pool, so the projection still sees where each stroke lies.
        self.blocks = nn.Sequential(
            *pooled_blocks(1, widths[:-1]),
            nn.Conv2d([1, *widths][-2], widths[-1], 3, padding=1, bias=False),
            nn.BatchNorm2d(widths[-1]),
            nn.ReLU(inplace=True),
        )
        self.projection = nn.Linear(widths[-1] * side**2, dimensions)

    def forward(self, images: Tensor) -> Tensor:
        """(images, 1, height, width) -> (images, dimensions)"""
        embeddings: Tensor = self.projection(self.blocks(images).flatten(1))
        return embeddings

    @torch.no_grad()
    def embed(self, images: Tensor) -> Tensor:
        """Embed bytes with the statistics stored in training, so each image stands alone."""
        self.eval()
        return torch.cat([self(as_input(batch)) for batch in images.split(128)])
